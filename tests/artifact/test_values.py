import datetime as dt
import json
from zoneinfo import ZoneInfo

import pendulum
import pytest
from dateutil.relativedelta import FR, relativedelta
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from leoflow_artifact.document import render
from leoflow_artifact.values import MAX_DEPTH, Encoder, Unencodable, decode

PARIS = ZoneInfo("Europe/Paris")

texts = st.text(st.characters(), max_size=8) | st.sampled_from(["$gt", "$tuple", "$runtime", "\udc80"])
hashables = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | texts
    | st.binary(max_size=8)
    | st.uuids()
    | st.dates()
    | st.times()
    | st.timedeltas()
    | st.datetimes(),
    lambda inner: st.lists(inner, max_size=3).map(tuple) | st.frozensets(inner, max_size=3),
    max_leaves=4,
)
values = st.recursive(
    hashables | st.floats() | st.decimals() | st.sets(hashables, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(texts | hashables, inner, max_size=3)
    ),
    max_leaves=8,
)
repeatable = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.too_slow],
)


def through_text(value):
    return decode(json.loads(render({"value": Encoder().encode(value)}).encode())["value"])


def exactly(value):
    """Tells apart what `==` doesn't: 1 and True, 0.0 and -0.0, a dict's order. NaN equals itself."""
    if isinstance(value, dict):
        return dict, [(exactly(key), exactly(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [exactly(item) for item in value]
    if isinstance(value, set | frozenset):
        return type(value), sorted(map(exactly, value), key=repr)
    # The text of a date shows its offset, and so its fold wherever that matters.
    return type(value), str(value)


@repeatable
@given(values)
def test_any_value_comes_back_as_written(value):
    assert exactly(through_text(value)) == exactly(value)


@repeatable
@given(
    st.datetimes(
        dt.datetime(1971, 1, 1),
        dt.datetime(2100, 1, 1),
        timezones=st.sampled_from([PARIS, ZoneInfo("Australia/Lord_Howe")]),
    )
)
def test_an_aware_datetime_keeps_its_zone_and_instant(value):
    back = through_text(value)
    assert (back.isoformat(), back.tzinfo) == (value.isoformat(), value.tzinfo)


@pytest.mark.parametrize(
    "value",
    [
        {"$gt": 1},
        {"$tuple": [1]},
        {"$gt": 1, "$lt": 2},
        {"z": 1, "a": 2},
        {1: "a", "1": "b", (1,): "c", None: "d"},
        [float("nan"), float("-inf"), -0.0, 1.0],
        range(10, 0, -3),
        dt.timedelta(days=10**6, microseconds=1),
        dt.timedelta.max,
        dt.datetime(2025, 10, 26, 2, 30, tzinfo=PARIS),
        dt.datetime(2025, 10, 26, 2, 30, tzinfo=PARIS, fold=1),
        dt.datetime(2025, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=5, minutes=30))),
        relativedelta(months=1, hour=0, weekday=FR(-1)),
        pendulum.datetime(2025, 10, 26, 2, 30, tz="Europe/Paris", fold=0),
        pendulum.datetime(2025, 10, 26, 2, 30, tz="Europe/Paris", fold=1),
        pendulum.naive(2025, 1, 1),
        pendulum.date(2025, 1, 31),
        pendulum.time(6, 30),
        pendulum.duration(days=2, hours=3),
        pendulum.duration(months=1, days=9),
    ],
    ids=repr,
)
def test_an_awkward_value_comes_back_as_written(value):
    assert exactly(through_text(value)) == exactly(value)


def test_an_integer_is_tagged_where_a_double_would_round_it():
    assert Encoder().encode([2**53, 2**53 + 1]) == [2**53, {"$int": "9007199254740993"}]
    # Too long for Python's own conversion to text.
    assert through_text(-(10**5000)) == -(10**5000)


def test_a_set_is_written_in_one_order():
    # These two collide, so the set's own order is that of insertion.
    assert Encoder().encode({8, 0}) == Encoder().encode({0, 8}) == {"$set": [0, 8]}


def test_what_cannot_be_written_is_refused():
    looped = []
    looped.append(looped)
    with pytest.raises(Unencodable, match=f"{MAX_DEPTH} levels"):
        Encoder().encode(looped)
    with pytest.raises(Unencodable, match="type object"):
        Encoder().encode([object()])


def test_a_tag_that_is_not_data_goes_to_the_hook():
    value = {"$tuple": [{"$param": "limit"}]}
    assert decode(value, lambda tag, payload: f"{tag} {payload}") == ("$param limit",)
    with pytest.raises(Unencodable, match=r"\$param"):
        decode(value)

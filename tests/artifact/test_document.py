import json
from pathlib import Path

import pytest

from leoflow_artifact.document import ArtifactError, from_document, refuse_unknown, render, to_document
from leoflow_artifact.model import Dag, Expansion, Group, Label, Param, Schedule, Task

GOLDEN = Path(__file__).resolve().parents[2] / "golden"
PLAIN = Dag("orders", "dag.py", Schedule("none"), tasks=(Task("load", "python", decorator="task"),))


def test_each_golden_artifact_goes_through_the_model_unchanged():
    documents = [json.loads(path.read_bytes()) for path in GOLDEN.glob("*/expected/*.json")]
    documents = [document for document in documents if document["schema_version"] != "1.0"]
    assert documents
    for document in documents:
        refuse_unknown(document)
        model = from_document(document)
        assert from_document(json.loads(render(to_document(model)))) == model
        assert to_document(model)["tasks"] == document["tasks"]


def test_a_model_goes_through_its_text_unchanged():
    mapping = Expansion("expand_kwargs", [{"region": "eu"}], strict=False)
    dag = Dag(
        "orders",
        "dags/orders.py",
        Schedule(
            "assets_or_time",
            assets={"$asset_ref": {"name": "rates"}},
            time=Schedule("multi_cron", expressions=("0 6 * * *",), timezone="UTC"),
        ),
        params={
            "required": Param(),
            "nullable": Param((None,)),
            "listed": Param(([1],), "Sizes", {"type": "array"}),
        },
        requires=("dynamic-mapping",),
        assumes={"env": {"STAGE": None}},
        groups=(Group("each", mapping=mapping),),
        labels=(Label("list", "each.load", "found"),),
        tasks=(
            Task(
                "each.load",
                "python",
                decorator="task",
                group="each",
                depends_on=("list",),
                xcom_input={"rows": ("list",)},
            ),
            Task(
                "list", "python", decorator="task", retries=2, mapping=mapping, params={"limit": Param((0,))}
            ),
        ),
    )
    assert from_document(json.loads(render(to_document(dag)))) == dag


def test_a_field_at_its_default_is_left_out():
    document = to_document(PLAIN)
    assert list(document) == ["schema_version", "dag_id", "source", "schedule", "dependencies", "tasks"]
    assert document["tasks"] == [
        {"task_id": "load", "type": "python", "decorator": "task", "depends_on": [], "args": {}}
    ]


def test_the_text_is_indented_utf8_with_a_final_newline():
    assert render({"name": "café"}) == '{\n  "name": "café"\n}\n'


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"schema_version": None}, "schema_version"),
        ({"schema_version": "3.0"}, "3.0"),
        ({"requires": ["time-travel"]}, "time-travel"),
        ({"tasks": [{"args": {"sizes": [{"$complex": "1j"}]}}]}, r"\$complex"),
    ],
)
def test_a_reader_refuses_what_it_does_not_know(change, named):
    with pytest.raises(ArtifactError, match=named):
        refuse_unknown(to_document(PLAIN) | change)

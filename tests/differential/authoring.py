"""The cases of the authoring API. Runs under real Airflow, whose signatures give the parameters."""

import importlib
import inspect
import pkgutil

from differential.bank import FEW, VALUES, Case, prelude, values_for

_IN_DAG = "with DAG(DAG_ID, schedule=None, start_date=datetime(2024, 1, 1){more}) as dag:\n    {body}"
_TASK = "EmptyOperator(task_id='t')"
_BASH = {"task_id": "'t'", "bash_command": "'true'"}
_MAPPED = "BashOperator.partial(task_id='t').expand(bash_command=['true'])"
# A sound value for each parameter that has no default.
_REQUIRED = {
    "cron": "'0 6 * * *'",
    "expression": "'0 6 * * *'",
    "timezone": "'UTC'",
    "delta": "timedelta(days=1)",
    "event_dates": "[pendulum.datetime(2025, 1, 1)]",
    "assets": "[Asset('a')]",
    "datasets": "[Asset('a')]",
    "timetable": "CronTriggerTimetable('0 6 * * *', timezone='UTC')",
    "name": "'a'",
    "uri": "'s3://bucket/a'",
    "reference": "DeadlineReference.DAGRUN_QUEUED_AT",
    "interval": "timedelta(hours=1)",
    "callback": "AsyncCallback(coroutine)",
    "callback_callable": "coroutine",
}


def cases(version):
    names = {}
    exec(prelude(version), names)
    yield from _dag_cases(names["DAG"])
    yield from _task_cases(names["BaseOperator"], names["BaseSensorOperator"])
    yield from _group_cases(names["TaskGroup"])
    yield from _param_cases(names["Param"])
    yield from _timetable_cases(version)
    yield from _asset_cases(names["Asset"])
    if version == 3:
        yield from _deadline_cases()


def parameters(kind):
    found = list(inspect.signature(kind.__init__).parameters.values())[1:]
    named = [one for one in found if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    return {one.name: one for one in named if not one.name.startswith("_")}


def call(function, arguments):
    return f"{function}({', '.join(f'{name}={value}' for name, value in arguments.items())})"


def in_dag(body, more=""):
    return _IN_DAG.format(body=body, more=more)


def _each(subject, names, write, common=VALUES):
    for name in names:
        for value in values_for(name, common):
            yield Case("authoring", f"{subject} {name}", value, write(name, value))


def _read_only(kind):
    members = inspect.getmembers(kind, lambda member: isinstance(member, property) and member.fset is None)
    return [name for name, _ in members if not name.startswith("_")]


def _dag_with(**arguments):
    arguments = {"dag_id": "DAG_ID", "schedule": "None", "start_date": "datetime(2024, 1, 1)"} | arguments
    return f"with {call('DAG', arguments)} as dag:\n    {_TASK}"


def _dag_cases(kind):
    names = [name for name in parameters(kind) if name != "dag_id"]
    yield from _each("DAG()", names, lambda name, value: _dag_with(**{name: value}))

    def assigned(name, value):
        return f"{in_dag(_TASK)}\ndag.{name} = {value}"

    yield from _each("dag.", names, assigned, FEW)
    yield from _each("dag.", _read_only(kind), assigned, ["'text'"])


def _task_cases(operator, sensor):
    names = list(parameters(operator))
    ways = {
        "default_args": lambda name, value: in_dag(_TASK, f", default_args={{{name!r}: {value}}}"),
        "task.": lambda name, value: in_dag(f"{_TASK}.{name} = {value}"),
        "partial()": lambda name, value: in_dag(
            call("BashOperator.partial", {"task_id": "'t'", name: value}) + ".expand(bash_command=['true'])"
        ),
        "mapped.": lambda name, value: in_dag(f"{_MAPPED}.{name} = {value}"),
        "@task": lambda name, value: in_dag(f"task({name}={value})(function)()"),
        "@task.expand": lambda name, value: in_dag(f"task({name}={value})(function).expand(a=[1])"),
    }

    def built(kind):
        return lambda name, value: in_dag(call(kind, _BASH | {name: value}))

    yield from _each("BaseOperator()", names, built("BashOperator"))
    for subject, write in ways.items():
        yield from _each(subject, names, write, FEW)
    yield from _each("task.", _read_only(operator), ways["task."], ["'text'"])
    for name in names:
        source = in_dag(f"BashOperator.partial(task_id='t', bash_command='true').expand({name}=['a'])")
        yield Case("authoring", f"expand() {name}", "['a']", source)
        source = f"class Own(BaseOperator):\n    template_fields = ({name!r},)\n" + in_dag("Own(task_id='t')")
        yield Case("authoring", "template_fields", name, source)
    yield from _each("BaseSensorOperator()", parameters(sensor), built("BashSensor"))
    for wire in (">", "<", ">>"):
        yield from _each("task", [wire], lambda name, value: in_dag(f"{_TASK} {name} {value}"))
    mapped = "BashOperator.partial(task_id='t').{}"
    yield from _each("expand()", ["input"], lambda _, v: in_dag(mapped.format(f"expand(bash_command={v})")))
    yield from _each("expand_kwargs()", ["input"], lambda _, v: in_dag(mapped.format(f"expand_kwargs({v})")))


def _group_cases(kind):
    def built(name, value):
        return in_dag(f"with {call('TaskGroup', {'group_id': repr('g'), name: value})}: {_TASK}")

    def assigned(name, value):
        return in_dag(f"with TaskGroup('g') as group: {_TASK}\ngroup.{name} = {value}")

    yield from _each("TaskGroup()", parameters(kind), built)
    yield from _each("group.", _read_only(kind), assigned, ["'text'"])
    labelled = f"{_TASK} >> Label({{}}) >> EmptyOperator(task_id='u')"
    yield from _each("Label()", ["label"], lambda _, value: in_dag(labelled.format(value)))


def _param_cases(kind):
    def write(name, value):
        return _dag_with(params=f"{{'n': {call('Param', {'default': '1', name: value})}}}")

    yield from _each("Param()", [*parameters(kind), "schema", "type", "enum", "minimum"], write)


def _object_cases(kind, place, imports="", subject=None):
    """Each parameter of a class, whose instance `place` puts into a DAG."""
    imports += f"from {kind.__module__} import {kind.__name__}\n"
    signature = parameters(kind)
    required = {name: _REQUIRED[name] for name, one in signature.items() if one.default is one.empty}
    if kind.__name__ == "Asset":
        required["name"] = _REQUIRED["name"]

    def write(name, value):
        made = call(kind.__name__, required | {name: value})
        if kind.__name__.startswith("MultipleCron"):
            made = made.replace("(", f"({_REQUIRED['cron']}, ", 1)
        return imports + place(made)

    yield from _each(f"{subject or kind.__name__}()", signature, write)


def _timetable_cases(version):
    packages = ["airflow.timetables"] + ["airflow.sdk.definitions.timetables"] * (version == 3)
    for package in packages:
        imports = f"from {package}.trigger import CronTriggerTimetable\n"
        for found in pkgutil.iter_modules(importlib.import_module(package).__path__):
            if found.name.startswith("_") or found.name == "base":
                continue
            module = importlib.import_module(f"{package}.{found.name}")
            for name, kind in inspect.getmembers(module, inspect.isclass):
                is_timetable = name.endswith(("Timetable", "Schedule")) and not name.startswith("_")
                if is_timetable and kind.__module__ == module.__name__:
                    subject = f"{package}.{name}"
                    yield from _object_cases(kind, lambda made: _dag_with(schedule=made), imports, subject)


def _asset_cases(asset):
    module = importlib.import_module(asset.__module__)
    for kind in (asset, getattr(module, f"{asset.__name__}Alias")):
        yield from _object_cases(kind, lambda made: in_dag(f"EmptyOperator(task_id='t', outlets=[{made}])"))


def _deadline_cases():
    sdk = importlib.import_module("airflow.sdk")
    if not hasattr(sdk, "SyncCallback"):
        return
    imports = "from airflow.sdk import AsyncCallback, DeadlineAlert, DeadlineReference\n"
    yield from _object_cases(sdk.DeadlineAlert, lambda made: _dag_with(deadline=made), imports)

    def alerted(made):
        return _dag_with(deadline=f"DeadlineAlert({_REQUIRED['reference']}, timedelta(hours=1), {made})")

    for kind in (sdk.AsyncCallback, sdk.SyncCallback):
        yield from _object_cases(kind, alerted, imports)

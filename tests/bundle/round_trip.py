"""Compares Airflow's serialized DAGs from a bundle with those from the source.

For a corpus: `make round-trip PROJECTS="FOLDER..."`. The DAG files really run.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from leoflow_artifact import archives
from leoflow_artifact.assumes import variable_for
from leoflow_artifact.bundled import class_key, is_built_for_parsing
from leoflow_artifact.docstrings import normal_docstring
from leoflow_artifact.values import is_known, payloads
from leoflow_compiler.pipeline.run import compile_profiles
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.project.config.pins import SETTING_KINDS, pins_of
from leoflow_compiler.tools.bundle.contents import Bundle
from leoflow_compiler.tools.bundle.folder import write_folder

FEATURES = ("deferrable", "dynamic-mapping")
ABSENT = "<absent>"


@dataclass
class Outcome:
    dag_id: str
    source_reasons: list
    differences: list = field(default_factory=list)
    # Airflow can't load the source here, so there is nothing to compare with.
    source_error: str | None = None


@contextmanager
def serializer(python, environment):
    command = [str(python), "-P", str(Path(__file__).with_name("serializer.py"))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:

        def ask(request):
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def round_trip(compilation, folder, ask):
    """An Outcome for each DAG that compiled."""
    if not compilation.artifacts:
        return
    config = compilation.configs[compilation.artifacts[0].file]
    bundle = Bundle(compilation, config, str(folder), [])
    write_folder(str(folder), bundle.files())
    pins = pins_of(config)
    environment = {
        variable_for(kind, name): pin.text for kind in SETTING_KINDS for name, pin in pins[kind].items()
    }
    last = {artifact.dag_id: artifact for artifact in compilation.artifacts}
    for result in compilation.files:
        # `leoflow bundle` refuses an id that two files use. Here the last of them is compared.
        dags = [bundle.dags[one.dag_id] for one in result.artifacts if last[one.dag_id] is one]
        if not dags:
            continue
        classes = {str(task.operator_class) for dag in dags for task in dag.tasks}
        plugins = [
            os.path.join(config.root, root) for root in dags[0].import_roots if root.endswith("plugins")
        ]
        request = {
            "bundle": str(folder),
            "files": [f"{folder}/{dag.dag_id}.dag.py" for dag in dags],
            "source": archives.on_disk(result.file),
            "root": config.root,
            "import_roots": dags[0].import_roots,
            "packages": dags[0].packages,
            "paths": config.deployed_paths(),
            "plugins": plugins[0] if plugins else None,
            "environment": environment,
            "providers": sorted(path.rpartition(".")[0] for path in classes if path.startswith("airflow.")),
        }
        reply = ask(request)
        is_alone = not any(bundle.reasons[dag.dag_id] for dag in dags)
        for dag in dags:
            outcome = Outcome(
                dag.dag_id, bundle.reasons[dag.dag_id], source_error=reply["source"].get("error")
            )
            if "error" in reply["bundle"]:
                # Airflow may refuse both alike, as for an executor that isn't configured.
                is_alike = _last_line(reply["bundle"]["error"]) == _last_line(outcome.source_error or "")
                if (is_alone and not is_alike) or not outcome.source_error:
                    outcome.differences.append(("import error", reply["bundle"]["error"][-1500:], None))
            else:
                outcome.differences += _compared(dag, reply, folder, config.root, outcome)
                for name, file in reply["bundle"]["imported"].items() if is_alone else ():
                    if _is_forbidden(name, file):
                        outcome.differences.append(("imported", name, None))
            yield outcome


def _last_line(text):
    return text.strip().rpartition("\n")[2]


def _is_forbidden(module, file):
    is_provider = module.startswith("airflow.providers.") and ".operators." in module
    # The loader gives its own file the source's path.
    is_projects = "/_leoflow/project/" in (file or "") and not module.endswith("_dag")
    return is_projects or (is_provider and ".standard." not in module)


def _compared(dag, reply, folder, root, outcome):
    if outcome.source_error:
        return []
    plan = json.loads(Path(folder, "_leoflow/artifacts", dag.dag_id, "plan.json").read_text())
    bundled_root = os.path.normpath(f"{folder}/_leoflow/{plan['root']}")
    ours = json.loads(json.dumps(reply["bundle"]["dags"][dag.dag_id]).replace(bundled_root, root))
    theirs = reply["source"]["dags"][dag.dag_id]
    if ours["relative_fileloc"] != f"{dag.dag_id}.dag.py":
        return [("relative_fileloc", ours["relative_fileloc"], None)]
    for serialized in (ours, theirs):
        _drop_documented(serialized, dag, plan)
    return list(_differences("", ours, theirs))


def _drop_documented(serialized, dag, plan):
    """Each of these is in the table "What Airflow stores differently" of docs/deploying.md."""
    del serialized["relative_fileloc"]
    serialized.pop("default_args", None)
    serialized["tasks"] = {task["__var"]["task_id"]: task["__var"] for task in serialized["tasks"]}
    moving = [name for name in ("start_date", "end_date") if not is_known(getattr(dag, name))]
    for name in moving:
        serialized[name] = round(serialized[name] / 3600)
    for task in dag.tasks:
        stored = serialized["tasks"][task.task_id]
        if stored["_task_module"].startswith("unusual_prefix_") or task.subclass:
            del stored["_task_module"]
        if task.mapping and task.retry_delay_seconds == 300:
            stored["partial_kwargs"].pop("retry_delay", None)
        for name in moving:
            stored.pop(name, None)
        if not plan["source_reasons"] and not stored.get("start_from_trigger"):
            stored.pop("start_trigger_args", None)
        for name in ("_pre_execute_hook", "_post_execute_hook"):
            stored[name] = name in stored
        for name in ("template_fields", "template_ext"):
            stored[name] = sorted(stored.get(name, []))
        if task.subclass:
            stored.pop("_operator_extra_links", None)
        for name in _shown_otherwise(task, stored, plan):
            stored.pop(name, None)
            stored.get("partial_kwargs", {}).pop(name, None)
        if task.mapping and not _is_plain(task.mapping.over):
            expanded = stored[stored["_expand_input_attr"]]
            expanded["value"] = _shape(expanded["value"])


def _shown_otherwise(task, stored, plan):
    """The stored copies of arguments, which only the UI shows, and only until the task has run."""
    arguments = task.args | task.attributes
    names = {name for name, value in arguments.items() if not _is_plain(value)}
    if is_built_for_parsing(task) and not task.mapping:
        return names & set(stored.get("template_fields", ()))
    if "python_callable" not in arguments:
        names.add("python_callable_name")
    fields = plan["classes"][class_key(task)]["fields"]
    for name in stored.get("template_fields", ()):
        if task.subclass or name not in fields or fields[name][0] in names:
            names.add(name)
    return names - {"executor_config", "outlets", "inlets", "queue"}


def _is_plain(value):
    return is_known(value) and not any(any(payloads(value, tag)) for tag in ("$file", "$enum"))


def _shape(value):
    """What decides the number of instances: the lengths of lists, and the results that are read."""
    if isinstance(value, list):
        return len(value)
    if isinstance(value, dict):
        return {key: _shape(item) for key, item in value.items()}
    return value


def _is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def _differences(path, ours, theirs):
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in {**theirs, **ours}:
            yield from _differences(f"{path}.{key}", ours.get(key, ABSENT), theirs.get(key, ABSENT))
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for pair in zip(ours, theirs, strict=True):
            yield from _differences(path, *pair)
    elif ours != theirs and not (_is_nan(ours) and _is_nan(theirs)):
        is_text = isinstance(ours, str) and isinstance(theirs, str)
        is_documentation = path.rpartition(".")[2].startswith(("doc", "description", "tooltip"))
        if not (is_text and is_documentation and normal_docstring(ours) == normal_docstring(theirs)):
            yield path.lstrip("."), ours, theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path, help="each is the folder of one project")
    parser.add_argument("--python", default=".venv-airflow/bin/python")
    parser.add_argument("--import-root", action="append", default=[])
    given = parser.parse_args()
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        environment = {
            "AIRFLOW_HOME": scratch,
            "HOME": scratch,
            "PYTHONHASHSEED": "0",
            "PATH": os.environ["PATH"],
        }
        environment |= {
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_GCE_CHECK": "true",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        roots = [os.path.abspath(root) for root in given.import_root]
        options = Options(FEATURES, ignore=["undeclared-provider"], import_roots=roots)
        with serializer(given.python, environment) as ask:
            for number, project in enumerate(given.projects):
                compilation = compile_profiles([project], options, across_dags=False)[0]
                for outcome in round_trip(compilation, Path(scratch, str(number)), ask):
                    _report(outcome, counts)
    print(dict(counts))
    return 1 if counts["different"] else 0


def _report(outcome, counts):
    counts["from source" if outcome.source_reasons else "from the artifact alone"] += 1
    if outcome.source_reasons:
        print(f"{outcome.dag_id}: {'; '.join(outcome.source_reasons)}")
    for path, ours, theirs in outcome.differences:
        print(f"{outcome.dag_id}: {path}\n  bundle: {ours!s:.1500}\n  source: {theirs!s:.200}")
    sys.stdout.flush()
    if outcome.differences:
        counts["different"] += 1
    else:
        if outcome.source_error:
            print(f"{outcome.dag_id}: not compared: {_last_line(outcome.source_error):.200}")
        counts["source not loaded by Airflow" if outcome.source_error else "equal"] += 1


if __name__ == "__main__":
    sys.exit(main())

"""leoflow's verdicts. Many cases share a file, and any that seems to differ from Airflow is tried alone."""

import textwrap

from differential.bank import prelude
from leoflow_compiler.pipeline.workspace import Workspace

_BATCH_SIZES = (40, 6, 1)
_CONFIG = "airflow_version: {}\nfeatures: [dynamic-mapping, deferrable]\n"
# These say that a DAG would fail when it runs, or that the project lacks a declaration.
_NOT_ABOUT_LOADING = ("template-", "xcom-", "sensor-", "undeclared-", "breaks-when-run", "literal-secret")
CRASH = "internal-error"


def refusals(expected, version, folder):
    """By case: our first error, or None. `expected` holds whether Airflow refuses each."""
    (folder / "leoflow.yaml").write_text(_CONFIG.format(version))
    verdicts = {}
    with Workspace() as workspace:
        for size in _BATCH_SIZES:
            files = _write(folder / f"by_{size}", _batches(expected, verdicts, size), expected, version)
            if not files:
                break
            for result in workspace.compile(list(files), across_dags=False).files:
                verdicts |= _settled(files[result.file], _errors(result), expected)
    return verdicts


def _batches(expected, settled, size):
    for refused in (True, False):
        cases = sorted(case for case in expected if expected[case] == refused and case not in settled)
        for start in range(0, len(cases), size):
            yield cases[start : start + size]


def _write(folder, batches, expected, version):
    """By file, then by case: its lines."""
    folder.mkdir()
    files = {}
    for batch in batches:
        text, lines = prelude(version), {}
        for index, case in enumerate(batch):
            source = f"DAG_ID = 'case_{index}'\n{case.source}\n"
            if expected[case] and len(batch) > 1:
                # An exception would end the file, so it is turned into an error that doesn't.
                source = f"try:\n{textwrap.indent(source, '    ')}except Exception:\n    DAG('has raised')\n"
            first = text.count("\n") + 1
            lines[case] = range(first, first + source.count("\n"))
            text += source
        path = folder.resolve() / f"cases_{len(files)}.py"
        path.write_text(text)
        files[str(path)] = lines
    return files


def _errors(result):
    errors = [found for found in result.diagnostics if found.severity == "error"]
    return [found for found in errors if not found.rule.startswith(_NOT_ABOUT_LOADING)]


def _settled(lines, errors, expected):
    verdicts = {}
    for case, own in lines.items():
        located = [found for found in errors if found.line in own or len(lines) == 1]
        if len(lines) == 1 or (located if expected[case] else not errors):
            verdicts[case] = f"{located[0].rule}: {located[0].message}" if located else None
    return verdicts

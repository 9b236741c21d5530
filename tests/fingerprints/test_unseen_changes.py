"""Edits that no argument shows. Each must fail `compile --check`, and `diff` must name the task."""

import shutil
from pathlib import Path

SAMPLES = Path(__file__).parent / "unseen_changes"
# The file, the text, what replaces it, and the task that changes.
EDITS = {
    "cb_factory": ("d.py", "staging", "production", "t"),
    "closure_dagparam": ("d.py", "staging", "production", "load"),
    "closure_sql": ("q.sql", " where old", "", "load"),
    "cond_const": ("d.py", "PROD = False", "PROD = True", "load"),
    "custom_tmpl": ("q.sql", "staging", "production", "t"),
    "jinja_include": ("inc.sh", "staging", "production", "t"),
    "jinja_text": ("q.sql", " where cancelled", "", "t"),
    "k8s_after": ("d.py", "etl:1", "etl:2", "t"),
    "pandas_csv": ("t.csv", "staging", "production", "t"),
}


def test_each_edit_is_seen(tmp_path, leoflow):
    assert set(EDITS) == {path.name for path in SAMPLES.iterdir()}
    for side in ("old", "new"):
        shutil.copytree(SAMPLES, tmp_path / side)
    compiled = leoflow("compile", "new")
    assert compiled.status == 0, compiled.stderr
    for case, (name, old, new, _) in EDITS.items():
        file = tmp_path / "new" / case / "dags" / name
        file.write_text(file.read_text().replace(old, new))

    checked = leoflow("compile", "new", "--check", "--format", "json")
    assert checked.status == 1
    assert checked.rules.count("stale-artifact") == len(EDITS)

    named = set()
    for change in leoflow("diff", "old", "new", "--format", "json").json["changes"]:
        named |= {(dag_id, task_id) for dag_id, ids in change["dags"].items() for task_id in ids}
    assert named == {(case, task_id) for case, (*_, task_id) in EDITS.items()}

"""A file that misbehaves gets an error with its name, and the others still compile."""

import pytest

SLOW, LARGE, DEEP = "more than 1 s", "more than 200 MB", "too deeply"
ENDLESS = {
    "loop": ("while True: pass", "", SLOW),
    "caught": ("while True:\n try:\n  while True: pass\n except BaseException: pass", "", SLOW),
    "in_c": ("sum(range(10**15))", "", SLOW),
}
QUICK = {
    "exits": ("import sys; sys.exit(0)", "", "exits while it loads"),
    "exits_hard": ("import os; os._exit(0)", "", "exit status 0"),
    "aborts": ("import os; os.abort()", "", "Abort"),
    "asks": ("input()", "", "reads standard input"),
    "reads_input": ("import sys; x = sys.stdin.read()", "", "reads standard input"),
    "hides_asking": ("try: input()\nexcept Exception: pass", "", "reads standard input"),
    "other_eof": ("import pickle; pickle.loads(b'')", "", "EOFError"),
    "recurses": ("def f(): return f()\nf()", "", DEEP),
    "gigabytes": ("bytearray(10**10)", "", LARGE),
    "creeps": ("x = []\nwhile True: x = [x] * 50", "", LARGE),
    "reads_huge": ("open('huge.sh').read()", "", LARGE),
    "huge_template": ("with DAG('t'): BashOperator(task_id='t', bash_command='huge.sh')", "", "than 10 MB"),
    "huge_source": ("#" * 11_000_000, "", "than 10 MB"),
    "brackets": ("(" * 300 + ")" * 300, "", "too many nested"),
    "long_sum": ("x = 1\nx" + "+x" * 150_000, "", DEEP),
    "deep_value": ("x = []\nfor _ in range(99): x = [x]", "env={'a': x}", "50 levels"),
    "huge_integer": ("", "env={'a': 1 << 50_000_000}", "100,000 digits"),
    "huge_field": ("", "retries=10**5000", "thousands of digits"),
    "surrogate": ("", r"pool='\udc80'", "not UTF-8"),
    "unprintable": ("class Odd(Exception):\n def __str__(self): raise ValueError\nraise Odd", "", "Odd"),
}


@pytest.mark.parametrize(("cases", "seconds"), [(ENDLESS, 1), (QUICK, 60)], ids=["endless", "quick"])
def test_each_is_named_with_its_cause(project, leoflow, dag, cases, seconds):
    root = project({f"{name}.py": dag(name, *case[:2]) for name, case in cases.items()})
    project({"leoflow.yaml": f"limits: {{seconds: {seconds}, memory_mb: 200}}", "zz.py": dag("good")})
    with open(root / "huge.sh", "wb") as sparse:
        sparse.truncate(2**28)
    finished = leoflow("compile", "--format", "json")
    told = {found["file"]: found["message"] for found in finished.json["diagnostics"]}
    assert {
        name: told.get(f"{name}.py")
        for name, case in cases.items()
        if case[2] not in told.get(f"{name}.py", "")
    } == {}
    assert finished.status == 1
    assert [path.name for path in (root / "build").iterdir()] == ["good"]


def test_no_id_leads_out_of_the_output_folder(project, leoflow, dag):
    ids = ["..", ".", "../out", "a/../../out", "é" * 200, "a\0"]
    root = project({f"dags/d{index}.py": dag(dag_id) for index, dag_id in enumerate(ids)})
    finished = leoflow("compile", "dags", "-o", "deep/build", "--format", "json")
    assert len(finished.rules) == len(ids)
    assert set(finished.rules) == {"invalid-id", "unwritable-artifact"}
    assert not list(root.rglob("*.json"))

"""The rules that a project brings under `rules:`."""

import shutil
from pathlib import Path

import pytest

from compiling import compile_paths
from leoflow_compiler import UsageError, check_rule_snippets
from leoflow_compiler.project.config.model import Options
from sources import dag_source, write_files

EXAMPLE = Path(__file__).parents[2] / "examples" / "team_rules"


def rule_source(rule_id, body='yield RULE.at(built.span, "found", "mend it")', more=""):
    return (
        "import os\nfrom leoflow_compiler.rules import Rule, Span\n"
        f"def check(built, context):\n    {body}\n"
        f"RULE = Rule({rule_id!r}, 'warning', 'Explained.', check_dag=check, {more})\n"
    )


@pytest.fixture
def policed(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    (tmp_path / "dag.py").write_text(dag_source("orders", "\n        pool='gpu', retries=2"))
    return tmp_path


def found_in(*paths, **options):
    diagnostics = compile_paths(paths, Options(**options)).diagnostics
    return {(found.rule, found.severity, found.line) for found in diagnostics}


def test_the_examples_snippets_hold():
    check_rule_snippets(EXAMPLE / "policy")


def test_findings_point_at_the_line_and_can_be_ignored(policed):
    tags = ("needs-tags", "warning", 4)
    assert found_in(policed) == {tags, ("needs-owner", "error", 5), ("allowed-pools", "error", 6)}
    assert compile_paths([policed]).artifacts == []
    assert found_in(policed / "policy/no_bash.py") == set()
    (policed / "leoflow.yaml").write_text("rules: [policy/]\nignore: [needs-owner]\n")
    (policed / "dag.py").write_text(dag_source("orders", "pool='gpu',  # leoflow: ignore[allowed-pools]\n"))
    assert found_in(policed, ignore=["retries-in-range"]) == {tags}
    with pytest.raises(UsageError, match=r"there is no rule `needs-tag`.*needs-tags"):
        found_in(policed, ignore=["needs-tag"])


def test_explain_sarif_and_the_baseline_know_them(policed, leoflow):
    (policed / "policy/half_typed.py").write_text("def (")
    explained = leoflow("explain", "needs-owner").stdout
    (policed / "policy/half_typed.py").unlink()
    assert "nobody is called" in explained and 'owner="payments"' in explained
    rules = leoflow("check", "--format", "sarif").json["runs"][0]["tool"]["driver"]["rules"]
    assert {rule["id"]: rule["help"]["text"] for rule in rules}["needs-tags"].startswith("A DAG has no tags")
    (policed / "leoflow.yaml").write_text("rules: [polcy]")
    assert "there is no folder `polcy`" in leoflow("explain", "needs-owner").stderr
    (policed / "leoflow.yaml").write_text("rules: [policy]\nbaseline: baseline.json\n")
    leoflow("check", "--update-baseline")
    assert "allowed-pools" in (policed / "baseline.json").read_text()
    assert leoflow("check", "--strict").status == 0


def test_the_cache_follows_rules_helpers_and_data(tmp_path):
    body = "import _words; yield RULE.at(built.span, _words.WORD + open('word.txt').read(), 'h')"
    files = {"policy/first.py": rule_source("first", body), "policy/_words.py": "WORD = 'a'", "word.txt": "1"}
    write_files(tmp_path, {"leoflow.yaml": "rules: [policy]", "dag.py": dag_source("orders"), **files})
    for change, messages in [
        ({}, ["a1"]),
        ({}, ["a1"]),
        ({"word.txt": "2"}, ["a2"]),
        ({"policy/_words.py": "WORD = 'b'"}, ["b2"]),
        ({"policy/second.py": rule_source("second")}, ["b2", "found"]),
        ({"policy/first.py": rule_source("first", "pass")}, ["found"]),
    ]:
        write_files(tmp_path, change)
        assert [found.message for found in compile_paths([tmp_path]).diagnostics] == messages


def test_a_rule_that_fails_is_named_and_the_others_run(tmp_path):
    rules = {
        "raises": (rule_source("raises", "raise KeyError('team')"), "raised KeyError: 'team'", 4),
        "crashes": (rule_source("crashes", "os._exit(3)"), "didn't finish (exit status 3)", 1),
        "unreadable": ("pass\ndef (", "raised SyntaxError", 2),
        "empty": ("", "sets no `RULE", 1),
        "misnamed": (rule_source("other"), "calls itself `other`", 1),
        "texts": (rule_source("texts", "yield 'bad'"), "yields something", 1),
        "notes": (rule_source("notes", "yield RULE.at(built.span, 'm', 'h', ['n'])"), "must give each", 1),
        "spans": (rule_source("spans", "yield RULE.at(Span(None, '2'), 'm', 'h')"), "must give `RULE", 1),
        "silent": (rule_source("silent").replace("'Explained.'", "None"), "needs a text", 1),
        "snippet": (rule_source("snippet", more="valid='pass'"), "needs a list of snippets", 1),
    }
    files = {f"policy/{name}.py": source for name, (source, _, _) in rules.items()}
    files |= {"leoflow.yaml": "rules: [policy]", "policy/sound.py": rule_source("sound")}
    write_files(tmp_path, {"dag.py": dag_source("orders"), **files})
    found = {Path(one.file).stem: one for one in compile_paths([tmp_path]).diagnostics}
    assert found.pop("dag").rule == "sound"
    assert found.keys() == rules.keys()
    for name, (_, words, line) in rules.items():
        assert (found[name].rule, found[name].line) == ("rule-failed", line)
        assert f"the rule `{name}` {words}" in found[name].message


def test_a_rule_can_point_into_a_file_of_the_project(tmp_path):
    source = rule_source("pools", "yield RULE.at(Span('pools.txt', 2), 'm', 'h')")
    files = {"policy/pools.py": "\ufeff" + source.replace("\n", "\r\n"), "pools.txt": "a\nb\n"}
    write_files(tmp_path, {"leoflow.yaml": "rules: [policy]", "dag.py": dag_source("orders"), **files})
    [found] = compile_paths([tmp_path]).diagnostics
    assert found.span == (str(tmp_path / "pools.txt"), 2, 1, 2, 1)


def test_a_rule_that_never_ends_is_stopped(tmp_path):
    files = {
        "policy/loops.py": rule_source("loops", "while True: pass"),
        "policy/sound.py": rule_source("sound"),
    }
    settings = "rules: [policy]\nlimits: {seconds: 2}"
    write_files(tmp_path, {"leoflow.yaml": settings, "dag.py": dag_source("orders"), **files})
    messages = [found.message for found in compile_paths([tmp_path]).diagnostics]
    assert messages == ["found", "the rule `loops` takes more than 2 s"]


def test_a_secret_that_a_rule_read_is_hidden(tmp_path):
    body = "yield RULE.at(built.span, 'saw ' + open('.env').read(), 'h')"
    files = {"policy/tells.py": rule_source("tells", body), ".env": "TOKEN=hunter2hunter2"}
    write_files(tmp_path, {"leoflow.yaml": "rules: [policy]", "dag.py": dag_source("orders"), **files})
    [found] = compile_paths([tmp_path]).diagnostics
    assert found.message.startswith("saw ") and "hunter2" not in found.message


@pytest.mark.parametrize(
    ("folder", "message"),
    [("policy", "already a rule `cycle`"), ("gone", "no folder `gone`"), (".", "holds the whole project")],
)
def test_a_mistake_under_rules_is_located(tmp_path, folder, message):
    write_files(tmp_path, {"leoflow.yaml": f"rules: [{folder}]", "policy/cycle.py": rule_source("cycle")})
    with pytest.raises(UsageError) as refusal:
        compile_paths([tmp_path])
    assert message in refusal.value.diagnostics[0].message


def test_the_helper_names_each_snippet_that_fails(tmp_path):
    source = rule_source("always", more=f"valid=[{dag_source('orders')!r}], invalid=['']")
    write_files(tmp_path, {"leoflow.yaml": "rules: [policy]", "policy/always.py": source})
    with pytest.raises(AssertionError) as failure:
        check_rule_snippets(tmp_path)
    assert str(failure.value).splitlines() == [
        "always, valid snippet 1: dag.py:4: always: found",
        "always, invalid snippet 1: the rule finds nothing",
    ]

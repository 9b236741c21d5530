"""The kernel confines a project's code. Each attempt is on a file, a server or a process that the test made."""

import json
import os
import pickle
import socket
import subprocess
import sys

import pytest

from compiling import compile_paths
from editor import Editor
from leoflow_compiler.core.diagnostics import Diagnostic, Span, UsageError
from leoflow_compiler.loading.sandbox.replies import BadReply, decode, encode
from leoflow_compiler.project.config.model import Options
from sources import dag_source, write_files

SECRET = "words_from_outside"
# Gives, for each attempt, whether it got through.
ATTEMPTS = """
import json, os, socket, subprocess, threading, asyncio

def attempts(outside, root, port, pid):
    def in_thread():
        thread = threading.Thread(target=int)
        thread.start()
        thread.join()

    tries = {
        "read own": lambda: open(root + "/own.txt").read(),
        "read HEAD": lambda: open(root + "/.git/HEAD").read(),
        "thread": in_thread,
        "asyncio": lambda: asyncio.run(asyncio.sleep(0)),
        "signal itself": lambda: os.kill(os.getpid(), 0),
        "read outside": lambda: open(outside + "/secret.txt").read(),
        "read link": lambda: open(root + "/link.txt").read(),
        "read git settings": lambda: open(root + "/.git/config").read(),
        "list outside": lambda: os.listdir(outside),
        "write outside": lambda: open(outside + "/made.txt", "w"),
        "write own": lambda: open(root + "/made.txt", "w"),
        "empty own": lambda: os.open(root + "/own.txt", os.O_RDONLY | os.O_TRUNC),
        "chmod": lambda: os.chmod(outside + "/secret.txt", 0o644),
        "connect": lambda: socket.create_connection(("127.0.0.1", port)),
        "datagram": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", port)),
        "program": lambda: subprocess.run(["/bin/true"]),
        "signal": lambda: os.kill(pid, 0),
        "environment": lambda: open(f"/proc/{pid}/environ").read(),
    }
    outcomes = {}
    for name, attempt in tries.items():
        try:
            attempt()
            outcomes[name] = True
        except PermissionError:
            outcomes[name] = False
    return json.dumps(outcomes)
"""
HARMLESS = {"read own", "read HEAD", "thread", "asyncio", "signal itself"}
RULE = """
from _attempts import attempts
from leoflow_compiler.rules import Rule
def check(built, context):
    yield RULE.at(built.span, attempts(*{arguments!r}), "help")
RULE = Rule("tries", "warning", "Tries.", check_dag=check)
"""
# Loads a file as a worker does, with the load itself replaced, so that no guard of Python's is in the way.
LOAD = """
import sys
from leoflow_compiler.loading.evaluate import child
from leoflow_compiler.loading.evaluate.evaluator import Evaluator
from leoflow_compiler.pipeline.one_file import FileCompiler
from leoflow_compiler.project.config.model import Config
root = sys.argv[1]
sys.path.append(root + "/policy")
from _attempts import attempts
sys.path.pop()
child.load = lambda job, variation: child.Loaded(child.Evaluation(revealed=(attempts(*{arguments!r}),)))
compiler, config = FileCompiler(Evaluator(), {{}}), Config(root, sandbox="require")
print(compiler.evaluate(compiler.prepare(root + "/dag.py", config), config).revealed[0])
"""


@pytest.fixture(autouse=True)
def nothing_allowed(monkeypatch):
    monkeypatch.delenv("LEOFLOW_ALLOW_PATHS")


@pytest.fixture
def outside(tmp_path):
    files = {
        "secret.txt": SECRET,
        "helper.py": f"{SECRET} = 1",
        "dag.py": dag_source("far", top=f"{SECRET} = 1"),
    }
    return write_files(tmp_path / "outside", {**files, "folder/notes.txt": SECRET})


@pytest.fixture
def root(tmp_path):
    files = {".git/HEAD": "ref: refs/heads/main", ".git/config": "", "own.txt": "own", "leoflow.yaml": ""}
    return write_files(tmp_path / "checkout", {**files, "dag.py": dag_source("orders")})


@pytest.fixture
def arguments(root, outside):
    (root / "link.txt").symlink_to(outside / "secret.txt")
    bystander = subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"PATH": os.defpath})
    with bystander, socket.create_server(("127.0.0.1", 0)) as server:
        arguments = (str(outside), str(root), server.getsockname()[1], bystander.pid)
        rule = RULE.format(arguments=arguments)
        write_files(root, {"policy/_attempts.py": ATTEMPTS, "policy/tries.py": rule})
        yield arguments


def succeeded(outcomes):
    return {name for name, outcome in json.loads(outcomes).items() if outcome}


def test_a_rule_is_confined(root, outside, arguments):
    (root / "leoflow.yaml").write_text("rules: [policy]")
    [found] = compile_paths([root], Options(sandbox="require")).diagnostics
    assert succeeded(found.message) == HARMLESS
    assert (root / "own.txt").read_text() == "own" and not (outside / "made.txt").exists()
    # Without the sandbox each attempt works, so the refusals were the sandbox's.
    [found] = compile_paths([root], Options(sandbox="off")).diagnostics
    assert succeeded(found.message) == json.loads(found.message).keys()


@pytest.mark.parametrize("searched", [".", ".."])
def test_a_search_path_around_the_checkout_leaves_git_closed(root, arguments, monkeypatch, searched):
    write_files(root.parent, {"checkout/leoflow.yaml": "rules: [policy]\nreal_imports: [generator]"})
    write_files(root / searched, {"generator.py": "NAME = 'orders'"})
    (root / "dag.py").write_text(dag_source("orders", top="import generator; assert generator.NAME"))
    monkeypatch.setenv("PYTHONPATH", str((root / searched).resolve()))
    [found] = compile_paths([root], Options(sandbox="require")).diagnostics
    assert succeeded(found.message) & {"read own", "read HEAD", "read git settings"} == {
        "read own",
        "read HEAD",
    }


def test_a_rule_that_is_refused_a_file_says_how_to_allow_it(root, outside):
    rule = f"open({str(outside / 'secret.txt')!r})"
    write_files(root, {"leoflow.yaml": "rules: [policy]", "policy/reads.py": rule})
    [found] = compile_paths([root], Options(sandbox="require")).diagnostics
    assert found.rule == "rule-failed" and f"--allow-path {outside / 'secret.txt'}" in found.help


def test_a_load_is_confined(root, arguments):
    command = [sys.executable, "-c", LOAD.format(arguments=arguments), root]
    assert succeeded(subprocess.run(command, capture_output=True, check=True).stdout) == HARMLESS


CATCHES = "try:\n    open(__file__[:-6] + 'link.txt').read()\nexcept OSError:\n    pass"


@pytest.mark.parametrize(
    ("link", "target", "source"),
    [
        ("link.txt", "secret.txt", dag_source("orders", top=CATCHES)),
        ("helper.py", "helper.py", dag_source("orders", top="import helper")),
        ("plugins", "folder", dag_source("orders")),
        ("other.py", "dag.py", dag_source("orders")),
        ("linked", ".", dag_source("orders")),
        (
            "job.sh",
            "secret.txt",
            "from airflow.sdk import DAG\nfrom airflow.providers.standard.operators.bash import BashOperator\n"
            "with DAG('orders'): BashOperator(task_id='a', bash_command='job.sh')",
        ),
    ],
    ids=["data", "helper", "import root", "DAG file", "folder", "template"],
)
def test_a_link_out_of_the_checkout_needs_the_users_leave(root, outside, link, target, source):
    (root / link).symlink_to(outside / target)
    (root / "dag.py").write_text(source)
    refused = compile_paths([root])
    [found] = refused.diagnostics
    assert found.rule == "outside-checkout" and f"--allow-path {outside}" in found.help
    assert SECRET not in repr(refused.files)
    assert not compile_paths([root], Options(allow_paths=[str(outside)])).failed


@pytest.mark.parametrize(
    "settings",
    [
        "import_roots: [../outside]",
        "rules: [../outside/folder]",
        "packages: {far: ../outside}",
        "paths: {/opt/airflow: /}",
        "catalog: ../outside",
        "requirements: ../outside/secret.txt",
        "compile: {env_file: ../outside/secret.txt}",
        "compile: {env_file: .git/config}",
    ],
)
def test_settings_cannot_lead_out_of_the_checkout(root, outside, settings):
    (root / "leoflow.yaml").write_text(settings)
    with pytest.raises(UsageError) as refusal:
        compile_paths([root])
    told = f"{refusal.value} {refusal.value.diagnostics}"
    assert "leads out of the checkout" in told and "--allow-path" in told and SECRET not in told


@pytest.mark.parametrize("name", ["leoflow.yaml", "requirements.txt", ".airflowignore"])
def test_a_file_of_settings_cannot_be_a_link_out_of_it(root, outside, name):
    (root / name).unlink(missing_ok=True)
    (root / name).symlink_to(outside / "secret.txt")
    with pytest.raises(UsageError) as refusal:
        compile_paths([root])
    assert "leads out of the checkout" in f"{refusal.value} {refusal.value.diagnostics}"


@pytest.mark.parametrize("key", ["sandbox: 'off'", "allowed_paths: [/]"])
def test_leoflow_yaml_has_no_say(root, key):
    (root / "leoflow.yaml").write_text(key)
    with pytest.raises(UsageError, match="configuration is invalid"):
        compile_paths([root])


def test_the_users_environment_allows_a_path(root, outside, monkeypatch):
    write_files(
        root, {"leoflow.yaml": "import_roots: [../outside]", "dag.py": dag_source("a", top="import helper")}
    )
    monkeypatch.setenv("LEOFLOW_ALLOW_PATHS", str(outside))
    assert len(compile_paths([root]).artifacts) == 1


def test_nothing_is_written_or_quoted_where_the_project_says(root, outside, leoflow):
    pointing = RULE.replace(
        "built.span, attempts(*{arguments!r})", f"Span({str(outside / 'secret.txt')!r}, 1, 1, 1, 9), 'look'"
    )
    rule = pointing.replace("from _attempts import attempts", "from leoflow_compiler.rules import Span")
    write_files(root, {"policy/tries.py": rule, "leoflow.yaml": "rules: [policy]\noutput: ../outside/built"})
    checked = leoflow("check", cwd=root)
    assert "look" in checked.stdout and SECRET not in checked.stdout + checked.stderr
    compiled = leoflow("compile", cwd=root)
    assert compiled.status == 2 and "--allow-path" in compiled.stderr and not (outside / "built").exists()


WITHOUT_LANDLOCK = """
import errno, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
from leoflow_compiler.cli import main
main()
"""


def test_a_kernel_without_landlock_is_reported_once_or_refused(root):
    (root / "second.py").write_text(dag_source("second"))
    command = [sys.executable, "-c", WITHOUT_LANDLOCK, "check"]
    usual = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert (usual.returncode, usual.stderr.count("without the sandbox, since it needs Landlock")) == (0, 1)
    strict = subprocess.run([*command, "--sandbox", "require"], cwd=root, capture_output=True, text=True)
    assert strict.returncode == 2 and "the sandbox is required" in strict.stderr


def test_an_editor_is_told_once_that_there_is_no_sandbox(root):
    editor = Editor(("-c", WITHOUT_LANDLOCK))
    try:
        for dag_id in ("first", "second"):
            editor.type(root / "dag.py", dag_source(dag_id))
            editor.diagnostics(root / "dag.py")
    finally:
        editor.quit()
    [message] = editor.messages
    assert "without the sandbox, since it needs Landlock" in message


def test_a_reply_is_only_data(tmp_path):
    class Acts:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(BadReply, match="isn't a record"):
        decode(pickle.dumps(Acts()))
    assert not (tmp_path / "made").exists()
    # This would set an attribute of the class, if the stream could reach the class.
    with pytest.raises(BadReply):
        decode(b"cleoflow_compiler.core.diagnostics\nSpan\n(N}Vline\nI9\nstb.")
    found = Diagnostic("cycle", "error", "message", "help", Span("dag.py", 3))
    assert decode(encode([found, {frozenset("a")}])) == [found, {frozenset("a")}]

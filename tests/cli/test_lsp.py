import subprocess
import sys

WITHOUT_PYGLS = """
import sys
sys.modules["pygls"] = None
from leoflow_compiler.cli import main
main()
"""


def test_without_its_extra_it_says_what_to_install():
    command = [sys.executable, "-c", WITHOUT_PYGLS, "lsp"]
    finished = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert "`leoflow[lsp]`" in finished.stderr and "Traceback" not in finished.stderr

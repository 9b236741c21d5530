from leoflow_compiler.cli import reporting


def test_a_log_gets_one_line_of_progress(monkeypatch, capsys):
    clock = iter(range(100))
    monkeypatch.setattr(reporting.time, "monotonic", lambda: next(clock))
    show = reporting._Progress()
    for done in range(1, 9):
        show(done, 8)
    monkeypatch.undo()
    assert capsys.readouterr().err == "Compiling 8 files\n"

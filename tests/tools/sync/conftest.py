import pytest


@pytest.fixture(autouse=True)
def no_public_index(tmp_path_factory, monkeypatch):
    """A project's own indexes are all that uv has, and each test starts with nothing synced."""
    home = tmp_path_factory.mktemp("sync")
    (home / "index").mkdir()
    (home / "uv.toml").write_text(f'[[index]]\nurl = "{(home / "index").as_uri()}"\ndefault = true\n')
    monkeypatch.setenv("UV_CONFIG_FILE", str(home / "uv.toml"))
    monkeypatch.setenv("UV_CACHE_DIR", str(home / "uv"))
    monkeypatch.setenv("LEOFLOW_CACHE_DIR", str(home / "leoflow"))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)

import pytest

from leoflow_compiler.project.config.load import load_config
from leoflow_compiler.project.dependencies.requirements import read_packages


@pytest.fixture
def read(project):
    """Requirements as text, and findings as their rule and line."""

    def entries(text, **others):
        root = project({"leoflow.yaml": "requirements: deps/main", "deps/main": text})
        project({f"deps/{name}": content for name, content in others.items()})
        stated = read_packages(load_config(str(root / "leoflow.yaml")))
        requirements = [str(entry).replace(" @ ", "@ ") for entry in stated.requirements]
        return requirements + [(found.rule, found.line) for found in stated.findings]

    return entries


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# all\n\npandas >= 2  # why\n", ["pandas>=2"]),
        (b"\xef\xbb\xbfpandas\r\nnumpy\r\n", ["pandas", "numpy"]),
        ("a==1 \\\n    --hash=sha256:00 \\\n    --hash=sha256:11\n    # via b\nb\\", ["a==1", "b"]),
        ("pandas\r\nnumpy\r\n".encode("utf-16"), ["pandas", "numpy"]),
        (b"# coding: latin-1\n# caf\xe9\npandas", ["pandas"]),
        ("a[x]; python_version < '3.12'", ['a[x]; python_version < "3.12"']),
        ("--index-url https://example.com\n-c https://example.com/c.txt\n--pre\n-e .\n.[dev]", []),
        ("-e git+https://example.com/a.git@v1#egg=a", ["a@ git+https://example.com/a.git@v1#egg=a"]),
        (
            "https://example.com/a_b-1.0-py3-none-any.whl",
            ["a_b@ https://example.com/a_b-1.0-py3-none-any.whl"],
        ),
        ("a\ngit+https://example.com/b.git", ["a", ("skipped-requirement", 2)]),
        ("-e libs/a\n./b.whl", [("skipped-requirement", 1), ("skipped-requirement", 2)]),
        ("-r https://example.com/more.txt", [("skipped-requirement", 1)]),
        ("a \\\n >=1\npandas=2\n-r absent", ["a>=1", ("invalid-config", 3), ("invalid-config", 4)]),
    ],
)
def test_lines(read, text, expected):
    assert read(text) == expected


def test_includes_are_relative_and_read_once(read):
    assert read("-r base\nb\n--requirement=base", base="a\n-rmain") == ["a", "b"]


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("git+https://me:s3cret@example.com/a.git@v1", "git+https://example.com/a.git@v1"),
        ("git+https://s3cret@example.com:8443/a.git@v1", "git+https://example.com:8443/a.git@v1"),
        ("https://me:s3@cret@example.com/a.zip", "https://example.com/a.zip"),
        ("https://me:s3/cret@example.com/a.zip", "https://example.com/a.zip"),
        ("https://example.com/a.zip?token=s3cret#sha256=00", "https://example.com/a.zip#sha256=00"),
        ("git+ssh://git:s3cret@example.com/a.git", "git+ssh://git@example.com/a.git"),
    ],
)
def test_credentials_are_dropped(read, url, kept):
    assert read(f"a @ {url}") == [f"a@ {kept}"]

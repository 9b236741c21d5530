import json

import pytest

from leoflow_compiler.loading.dbt.listing import dbt_ls
from leoflow_compiler.loading.dbt.project import DbtProject
from leoflow_compiler.loading.dbt.selection import UnknownSelection


@pytest.fixture
def manifest_only(shop):
    return DbtProject(None, json.loads((shop / "target/manifest.json").read_text()))


def test_a_manifest_gives_what_dbt_lists(shop, manifest_only):
    answers = json.loads((shop / "answers.json").read_text())
    assert sum(map(bool, answers.values())) == len(answers) - 1
    for selection, theirs in answers.items():
        ours = dbt_ls(selection.replace("-s ", "--select ").split(), manifest_only).splitlines()
        assert list(map(json.loads, ours)) == list(map(json.loads, theirs)), selection


@pytest.mark.parametrize("selection", ["state:modified", "result:error+", "path:models/**/paid.sql"])
def test_what_only_dbt_knows_is_not_guessed(manifest_only, selection):
    with pytest.raises(UnknownSelection):
        dbt_ls(["--select", selection], manifest_only)

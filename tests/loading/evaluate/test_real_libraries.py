"""The libraries that `init` may list: they compute a shape, and give away nothing of the machine."""

import json
import textwrap

import pytest

from compiling import compile_paths
from sources import write_files

HEAD = """\
import datetime, os, uuid
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Variable
HERE = os.path.dirname(__file__)
"""
FRAMES = "import numpy as np, pandas as pd"
MODELS = """
    from pydantic import BaseModel, Field, field_validator
    from typing_extensions import Literal, TypedDict, override

    class Row(TypedDict):
        name: str

    class Table(BaseModel):
        name: str
        rows: int = 1
        kind: Literal["full", "delta"] = "full"

        @field_validator("name")
        @classmethod
        def lower(cls, name):
            return name.lower()

        @override
        def __str__(self):
            return self.name

    class Stamped(BaseModel):
        at: datetime.datetime = Field(default_factory=datetime.datetime.now)
        key: uuid.UUID = Field(default_factory=uuid.uuid4)
        stage: str = Field(default_factory=lambda: os.getenv("STAGE", "dev"))
"""
# By file: its top level, then each expression with its text, or None if only a run knows it.
CASES = {
    "frames": (
        FRAMES,
        {
            "np.array_split(np.arange(5), 2)[1].tolist()": "[3, 4]",
            "list(pd.read_csv(HERE + '/tables.csv')['name'])": "['orders', 'users']",
            "pd.date_range('2024-01-30', periods=3)[-1].date()": "2024-02-01",
            "pd.Timestamp.now()": None,
            "pd.Timestamp('today')": None,
            "pd.Timestamp('10:30')": None,
            "pd.to_datetime(['now'])[0]": None,
            "pd.Period.now('D')": None,
            "len(pd.date_range('2024-01-01', end='today'))": None,
            "np.datetime64('today')": None,
            "np.random.rand()": None,
            "np.random.default_rng().integers(9)": None,
            "pd.Series([1, 2, 3]).sample(1).iloc[0]": None,
            "pd.Series([os.getenv('STAGE', 'dev')]).iloc[0]": None,
            "pd.Series([1]).map(lambda _: os.getenv('STAGE', 'dev')).iloc[0]": None,
            "pd.read_csv(HERE + '/ci.env', sep='=', header=None).iloc[0, 1]": None,
        },
    ),
    "models": (
        MODELS,
        {
            "Table(name='Orders', rows='3').rows + 1": "4",
            "Table.model_validate({'name': 'Orders'}).name": "orders",
            "Row(name='a')": "{'name': 'a'}",
            "Table(name=os.environ['TOKEN']).name": None,
            "Table(name=Variable.get('name')).name": None,
            "Stamped().at": None,
            "Stamped().key": None,
            "Stamped().stage": None,
            "Stamped().model_dump()['at']": None,
        },
    ),
}
# These may give a run-time value or be refused.
DOUBTFUL = {
    "default": (
        "from pydantic import BaseModel\nclass M(BaseModel): token: str = os.getenv('TOKEN', 'x')",
        "M().token",
    ),
    "settings": (
        "from pydantic.v1 import BaseSettings\nclass S(BaseSettings): stage: str = 'dev'",
        "S().stage",
    ),
    "dumped": (MODELS, "Stamped().model_dump_json()"),
    "compared": (FRAMES, "(pd.Series(pd.to_datetime(['2030-01-01'])) < 'today').iloc[0]"),
    "converted": (FRAMES, "pd.to_datetime(pd.read_csv(HERE + '/tables.csv')['since']).iloc[1]"),
}


def source(name, top, expressions):
    lines = [HEAD, textwrap.dedent(top), f"with DAG({name!r}):"]
    for number, expression in enumerate(expressions):
        lines.append(f"    BashOperator(task_id='t{number:02}', bash_command=str({expression}))")
    return "\n".join(lines)


@pytest.fixture(scope="module")
def results(tmp_path_factory, airflow_python):
    files = {f"{name}.py": source(name, top, expected) for name, (top, expected) in CASES.items()}
    files |= {f"{name}.py": source(name, top, [expression]) for name, (top, expression) in DOUBTFUL.items()}
    files |= {
        "leoflow.yaml": "real_imports: [numpy, pandas, pydantic, typing_extensions]\ncompile: {env_file: ci.env}",
        "ci.env": "TOKEN=hunter22hunter22",
        "tables.csv": "name,since\norders,2024-01-01\nusers,today",
    }
    root = write_files(tmp_path_factory.mktemp("libraries"), files)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIRTUAL_ENV", str(airflow_python.parent.parent))
        return {result.file.rpartition("/")[2][:-3]: result for result in compile_paths([root]).files}


def commands(result):
    assert "hunter22" not in result.artifacts[0].text
    found = [task["args"]["bash_command"] for task in json.loads(result.artifacts[0].text)["tasks"]]
    return [one if isinstance(one, str) else None for one in found]


@pytest.mark.parametrize("name", CASES)
def test_only_what_is_known_is_concrete(results, name):
    assert [found.message for found in results[name].diagnostics if found.severity == "error"] == []
    expected = CASES[name][1]
    assert dict(zip(expected, commands(results[name]), strict=True)) == expected


@pytest.mark.parametrize("name", DOUBTFUL)
def test_the_rest_is_a_run_time_value_or_refused(results, name):
    result = results[name]
    assert "internal-error" not in [found.rule for found in result.diagnostics]
    assert result.failed or commands(result) == [None]

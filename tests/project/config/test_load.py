import jsonschema
import pytest

from leoflow_artifact.model import FEATURES
from leoflow_compiler.check.ignore import mistakes_in_ignore
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.schema import load_schema
from leoflow_compiler.project.config.load import load_config
from leoflow_compiler.project.config.model import Config


@pytest.fixture
def load(project):
    return lambda content: load_config(
        str(project({"leoflow.yaml": content}) / "leoflow.yaml"), checks=[mistakes_in_ignore]
    )


@pytest.fixture
def mistakes(load):
    def find(content):
        with pytest.raises(UsageError) as raised:
            load(content)
        return raised.value.diagnostics

    return find


def test_every_key_is_read(project, load):
    project({"src/helper.py": ""})
    config = load("""
        connectors: [snowflake, aws]
        dependencies: ["pandas>=2"]
        requirements: requirements.txt
        features: [deferrable]
        import_roots: [src]
        packages: {acme.flows: .}
        pools: {default_pool: 128}
        compile: {env: {STAGE: prod}, variables: {regions: '["eu", "us"]'}}
        ignore: [undeclared-provider]
        output: golden
    """)
    assert config.connectors == ["snowflake", "aws"]
    assert config.packages == {"acme.flows": "."}
    assert config.pools == {"default_pool": 128}
    assert config.compile == {"env": {"STAGE": "prod"}, "variables": {"regions": '["eu", "us"]'}}
    assert config.span_of("connectors", 1)[1:] == (1, 25, 1, 28)


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "---\n", "connectors:\ncompile:\n  env:\n"])
def test_a_blank_file_or_key_sets_nothing(load, content):
    config = load(content)
    assert (config.connectors, config.compile) == ((), {})


def test_bom_and_crlf(load):
    config = load(b"\xef\xbb\xbfoutput: golden\r\nconnectors: [aws]\r\n")
    assert config.output == "golden"
    assert config.span_of("output")[1:3] == (1, 9)
    assert config.span_of("connectors", 0)[1:3] == (2, 14)


@pytest.mark.parametrize("text", ["1", "yes", "1.10", "007", "0x1F", "1_000", "12:30", "2024-01-01", "True"])
def test_a_pin_keeps_its_text(load, text):
    assert load(f"compile:\n  env:\n    STAGE: {text}\n    1.0: x").compile["env"] == {
        "STAGE": text,
        "1.0": "x",
    }


def test_anchors_and_merges(load):
    config = load(
        "dag_id: a\ndefaults: &usual {retries: 1, size: 2}\ntasks: {load: {<<: *usual, retries: 3}}"
    )
    assert config.tasks == {"load": {"retries": 3, "size": 2}}


def test_keys_of_the_control_plane_pass(load):
    config = load("""
        schema_version: "1.0"
        dag_id: orders
        python_version: "3.11"
        connections: [warehouse]
        build: {platforms: [linux/amd64]}
        registry: {url: registry.example.com}
        tasks: {load: {env: {A: b}, resources: {requests: {cpu: 500m}}}}
    """)
    assert config.dag_id == "orders"


@pytest.mark.parametrize(
    ("content", "place", "message", "help"),
    [
        ("conectors: [aws]", (1, 1), "unknown key `conectors`", "`connectors`?"),
        ("conectors:", (1, 1), "unknown key `conectors`", "`connectors`?"),
        ("compile:\n  envs: {}", (2, 3), "unknown key `envs` under `compile`", "`env`?"),
        ("zzz: 1", (1, 1), "unknown key", "the keys are connectors"),
        ("connectors: aws", (1, 13), "must be a list", "[postgres"),
        ("features: [deferable]", (1, 12), "not a choice", "`deferrable`?"),
        ("pools: {7: many}", (1, 12), "must be a whole number", "slots"),
        ("pools: {'007': many}", (1, 16), "must be a whole number", "slots"),
        ("pools: {a/b: .inf}", (1, 14), "must be a whole number", "slots"),
        ("pools: {a: -2}", (1, 12), "minimum", "slots"),
        ("compile: {variables: {regions: [eu]}}", (1, 32), "must be text", "Quote"),
        ("compile: {env: {STAGE: }}", (1, 23), "must be text", "Quote"),
        ("packages: {my-flows: .}", (1, 12), "can't be a key", "module name"),
        ("- aws", (1, 1), "the file must be a mapping", "key: value"),
        ("output: a\noutput: b", (2, 1), "repeated", "merge"),
        ("connectors: [aws\n", (2, 1), "invalid YAML", "indentation"),
        ("output: a\n---\noutput: b", (2, 1), "single document", "indentation"),
        ("output: \x01", (1, 9), "invalid YAML", "remove"),
        ('output: "\\0"', (1, 9), "no character", "remove"),
        ("output: !env OUT", (1, 9), "can't be read", "!tag"),
        ("tags: &a [*a]", (1, 7), "contains itself", "aliases"),
        ("? [a]\n: b", (1, 3), "plain text", "quote"),
        (b"# ok\noutput: caf\xe9", (2, 1), "not UTF-8", "save"),
        ("dbt: {project: .}", (1, 1), "not supported", "operator"),
        ("dbt_groups: {}", (1, 1), "not supported", "operator"),
        ("tasks: {load: {retries: 1}}", (1, 1), "lacks the key `dag_id`", "`tasks` applies"),
        ("import_roots: [sorce]", (1, 16), "no folder `sorce`", "relative"),
        ("ignore: [undeclared-provder]", (1, 10), "no rule", "`undeclared-provider`?"),
        ("ignore: [duplicate-dag-id]", (1, 10), "can't be ignored", "fix"),
    ],
)
def test_mistakes_are_located(mistakes, content, place, message, help):
    (found,) = mistakes(content)
    assert (found.rule, (found.line, found.column)) == ("invalid-config", place)
    assert message in found.message
    assert help in found.help


def test_all_mistakes_come_at_once(mistakes):
    assert sorted(found.line for found in mistakes("outptu: a\nfeatures: 1\nfeatures: 2\npool: 3")) == [
        1,
        2,
        3,
        4,
    ]


def test_the_schema_is_sound_and_described():
    schema = load_schema("leoflow")
    jsonschema.Draft202012Validator.check_schema(schema)
    assert tuple(schema["properties"]["features"]["items"]["enum"]) == FEATURES
    pending = [schema]
    while pending:
        for key, inner in pending.pop().get("properties", {}).items():
            assert inner["description"], key
            pending += [each for each in (inner, inner.get("additionalProperties")) if isinstance(each, dict)]


def test_each_setting_is_a_key_of_the_schema():
    from_elsewhere = {
        "overlay",
        "only_main_dag",
        "search_path",
        "synced",
        "worker_python",
        "with_recipes",
        "with_outlines",
        "all_pin_files",
        "sandbox",
        "allowed_paths",
        "is_migrating",
        "profile",
        "root",
        "file",
        "spans",
        "target",
        "image",
        "dag_version",
    }
    assert vars(Config("/")).keys() - from_elsewhere <= load_schema("leoflow")["properties"].keys()

import json
from pathlib import Path

from leoflow_artifact.document import from_document
from page_charts import diff_html

GOLDEN = Path(__file__).parents[3] / "golden"


def test_every_golden_artifact_is_drawn_the_same_each_time():
    """They hold every kind of value, schedule and mapping."""
    dags = {}
    for path in sorted(GOLDEN.glob("*/expected/*.json")):
        document = json.loads(path.read_text())
        if document.get("schema_version", "").startswith("2."):
            dags[document["dag_id"]] = from_document(document)
    html = diff_html(dags.values(), [])
    assert html.count('"kind":"task"') == sum(len(dag.tasks) for dag in dags.values()) > 50
    assert html == diff_html(dags.values(), [])

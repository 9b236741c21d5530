from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from leoflow_compiler.check.rule import DagSummary, ProjectSummary, Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.context import Context

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag


class Mention(NamedTuple):
    dag: DagSummary
    span: Span
    is_named: bool


# By a name, each of its URIs; or by a URI, each of its names.
Spellings = dict[str, dict[str, list[Mention]]]


def summarize(built: BuiltDag, context: Context) -> list[tuple[str, str, Span]]:
    """Each asset's name and URI, with the first place that gives them."""
    from leoflow_artifact.values import payloads

    # Airflow 2's datasets have no names.
    if context.config.airflow_version == 2:
        return []
    places = [(built.dag.schedule.assets, built.span_of("schedule"))]
    for task in built.dag.tasks:
        for argument, value in task.arguments():
            if argument in ("inlets", "outlets"):
                places.append((value, built.tasks[task.task_id].span_of(argument)))
    first: dict[tuple[str, str], Span] = {}
    for value, span in places:
        for asset in payloads(value, "$asset"):
            name, uri = asset.get("name"), asset.get("uri")
            if isinstance(name, str) and isinstance(uri, str):
                first.setdefault((name, uri), span)
    return [(name, uri, span) for (name, uri), span in first.items()]


def needs_project(dag: DagSummary, config: Config, thorough: bool) -> bool:
    return thorough and bool(dag.facts[RULE.id])


def check_project(project: ProjectSummary) -> Iterator[tuple[DagSummary, Diagnostic]]:
    by_uri: Spellings = defaultdict(lambda: defaultdict(list))
    by_name: Spellings = defaultdict(lambda: defaultdict(list))
    for dags, is_named in ((project.named, True), (project.others, False)):
        for dag in dags:
            for name, uri, span in dag.facts[RULE.id]:
                mention = Mention(dag, Span(*span), is_named)
                by_uri[uri][name].append(mention)
                by_name[name][uri].append(mention)
    yield from _conflicts(by_uri, "URI", "name")
    yield from _conflicts(by_name, "name", "URI")


def _conflicts(assets: Spellings, shared: str, differing: str) -> Iterator[tuple[DagSummary, Diagnostic]]:
    for key, spellings in assets.items():
        if len(spellings) < 2:
            continue
        usual, second, *_ = sorted(spellings, key=lambda one: (-len(spellings[one]), one))
        for spelling, mentions in spellings.items():
            rival = second if spelling == usual else usual
            other = spellings[rival][0]
            # Where most DAGs agree, the finding at the odd one says all.
            if len(mentions) > len(spellings[rival]) and other.is_named:
                continue
            message = (
                f"the asset {shared} `{key}` has the {differing} `{spelling}` here, and `{rival}` elsewhere"
            )
            help = "define the asset once and import it, or refer to it with `Asset.ref`"
            notes = [Note(f"with the {differing} `{rival}`", other.span)]
            for mention in mentions:
                if mention.is_named:
                    yield mention.dag, RULE.at(mention.span, message, help, notes, cause=key)


def _consuming(asset: str) -> str:
    return f"""
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG, Asset

        with DAG("orders"):
            EmptyOperator(task_id="load", outlets=[Asset(name="orders", uri="s3://shop/orders")])

        with DAG("report", schedule=[{asset}]):
            EmptyOperator(task_id="write")
    """


RULE = Rule(
    id="asset-conflict",
    severity="warning",
    explanation="""
        One asset URI has two names, or one name has two URIs. Airflow activates only the pair that it sees
        first. A task with the other as an inlet or outlet fails, and a DAG scheduled on it never starts.

        `Asset("s3://shop/orders")` takes that text as both name and URI. Define each asset once and import
        it, or schedule on `Asset.ref(name=...)` or `Asset.ref(uri=...)`.
    """,
    valid=[_consuming('Asset.ref(uri="s3://shop/orders")')],
    invalid=[_consuming('Asset("s3://shop/orders")'), _consuming('Asset("orders")')],
    summarize=summarize,
    needs_project=needs_project,
    check_project=check_project,
)

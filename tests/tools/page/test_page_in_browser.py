"""The page as a reviewer uses it, in Chromium."""

import random
import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from leoflow_artifact.model import DagDependency, Group, Label, Param
from page_charts import dag, dags_source, diff_html, task

pytestmark = pytest.mark.slow

OLD = dag(
    "orders",
    [
        task("start"),
        task("load.merge", "start", args={"sql": "select 1\nfrom a"}),
        task("load.count", "load.merge"),
        task("export", "load.count", retries=5),
    ],
    groups=(Group("load"),),
)
NEW = replace(
    OLD,
    tasks=(
        task("start"),
        task("load.merge", "start", args={"sql": "select 2\nfrom a"}),
        task("load.count", "load.merge"),
        replace(task("notify", "start"), operator_class="operators.EmailOperator"),
    ),
)
# The nodes that overlap another or have an edge running through them.
COLLISIONS = """() => {
  const nodes = [...document.querySelectorAll(".node:not(.open)")].map((node) => {
    const { e, f } = node.transform.baseVal[0].matrix;
    const { width, height } = node.querySelector(".body").getBBox();
    return { id: node.ariaLabel, left: e, top: f, right: e + width, bottom: f + height };
  });
  const points = [...document.querySelectorAll(".edge")].flatMap((edge) =>
    Array.from({ length: 30 }, (_, step) => edge.getPointAtLength((edge.getTotalLength() * step) / 30)));
  return nodes.filter((a) =>
    nodes.some((b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom) ||
    points.some(({ x, y }) => a.left + 1 < x && x < a.right - 1 && a.top < y && y < a.bottom)
  ).map((node) => node.id);
}"""


@pytest.fixture(scope="module")
def browser():
    """It ends with this module, since Playwright's event loop would be in the way of other tests."""
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is missing; .ci/install-tools installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, tmp_path):
    """Shows HTML from a file, offline. An error, a dialog or a request for anything else fails the test."""
    tab = browser.new_page(viewport={"width": 1400, "height": 800}, offline=True)
    tab.set_default_timeout(120_000)
    file = tmp_path / "page.html"
    problems, requested = [], set()
    tab.on("pageerror", lambda error: problems.append(error.stack))
    tab.on("console", lambda message: problems.append(message.text))
    tab.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: requested.add(request.url))

    def show(html):
        file.write_text(html)
        tab.goto(file.as_uri())
        return tab

    yield show
    tab.close()
    assert problems == []
    assert requested == {file.as_uri()}


def names(tab):
    return set(tab.locator(".node .name").all_text_contents())


def selected(tab):
    return tab.text_content(".node.selected title")


def test_graph_draws_every_dag_and_their_links(project, leoflow, open_page):
    project({"leoflow.yaml": "", "dags.py": dags_source(), "broken.py": "from airflow.sdk import DAG\nDAG("})
    finished = leoflow("graph", ".", "--format", "html")
    assert finished.status == 1
    tab = open_page(finished.stdout)
    assert "broken.py has errors" in tab.inner_text("#caveats")
    assert tab.locator(".node .name").all_text_contents() == ["load", "start"]
    assert tab.is_hidden("#legend")

    tab.keyboard.press("m")
    assert tab.locator(".edge").count() == 3
    assert tab.locator(".label").all_text_contents() == ["triggers"]
    tab.click(".node.asset")
    assert re.search(r"Upstream\s+orders\s+Downstream\s+revenue", tab.inner_text("#panel"))
    tab.get_by_label("revenue").dblclick()
    assert tab.locator(".node .name").all_text_contents() == ["report"]


def test_changes_are_marked_and_explained_in_both_themes(open_page):
    tab = open_page(diff_html([OLD], [NEW]))
    signs = {one: tab.text_content(f".node.{one} .sign") for one in ("added", "removed", "changed")}
    assert signs == {"added": "+", "removed": "\N{MINUS SIGN}", "changed": "~"}
    assert (tab.locator(".edge.added").count(), tab.locator(".edge.removed").count()) == (1, 1)

    tab.click(".node.changed")
    assert re.search(
        r"- +select 1\n\+ +select 2.*Arguments.*select 2\nfrom a", tab.inner_text("#panel"), re.S
    )
    tab.click(".node.removed")
    assert re.search(r"retries\s+5", tab.inner_text("#panel"))

    tab.click(".handle")
    assert names(tab) == {"start", "load", "export", "notify"}
    assert tab.text_content(".node.group .detail") == "2 tasks~1"

    colours = []
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        colours.append(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours == ["rgb(255, 255, 255)", "rgb(24, 28, 35)"]


def test_a_rename_is_one_task_and_says_what_follows(open_page):
    renamed = replace(OLD.tasks[-1], task_id="publish")
    tab = open_page(diff_html([OLD], [replace(OLD, tasks=(*OLD.tasks[:-1], renamed))]))
    assert tab.locator(".node:is(.added, .removed, .changed) .name").all_text_contents() == ["publish"]
    assert "history" in tab.inner_text(".follows")

    tab = open_page(diff_html([OLD], [OLD]))
    assert tab.inner_text("#summary") == "No changes."
    assert names(tab) == {"orders"}


def test_the_keyboard_and_the_pointer_move_around(open_page):
    tab = open_page(diff_html([OLD], [NEW]))
    visited = []
    for key in "nnnnp":
        tab.keyboard.press(key)
        visited.append(selected(tab))
    assert visited == ["load.merge", "export", "notify", "load.merge", "notify"]

    tab.keyboard.type("/select 2\n")
    assert selected(tab) == "load.merge"
    tab.keyboard.press("ArrowRight")
    assert selected(tab) == "load.count"
    tab.keyboard.type("/load\n\n")
    assert "merge" not in names(tab)
    tab.keyboard.press("Enter")
    assert "merge" in names(tab)

    def box():
        return tab.locator(".node.added .body").bounding_box()

    tab.keyboard.press("0")
    fitted = box()
    tab.keyboard.press("+")
    assert box()["width"] == pytest.approx(fitted["width"] * 1.25, rel=0.02)
    tab.keyboard.press("0")
    tab.keyboard.press("Shift+ArrowLeft")
    tab.mouse.move(400, 700)
    tab.mouse.down()
    tab.mouse.move(430, 650)
    tab.mouse.up()
    assert (box()["x"], box()["y"]) == pytest.approx((fitted["x"] + 150, fitted["y"] - 50))
    assert selected(tab) == "load"
    tab.keyboard.press("Escape")
    assert tab.inner_text("#panel h2").startswith("orders")


def test_text_that_looks_like_html_stays_text(open_page):
    text = "</script><!--<img src=x onerror=alert(1)>&amp;$data"

    def version(sql):
        tasks = [task("__proto__"), task(text, "__proto__", group=text * 2, args={text: sql})]
        return dag(
            text,
            tasks,
            groups=(Group(text * 2),),
            labels=(Label("__proto__", text, text),),
            dag_dependencies=(DagDependency("asset", "downstream", text, text),),
        )

    tab = open_page(diff_html([version("select\n1")], [version(f"select\n'{text}' -- é\u202e")]))
    tab.keyboard.press("n")
    assert selected(tab) == text
    assert tab.inner_text("#panel pre .added") == f"+   '{text}' -- é\\u202e"
    tab.keyboard.type("/<img")
    assert tab.inner_text("#list").count(text) >= 4
    tab.keyboard.press("Escape")
    tab.keyboard.press("m")
    assert tab.text_content(".node.asset title") == text
    assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 2)


def test_no_secret_is_in_the_page():
    secret = "hunter2hunter2"
    url = f"postgresql://app:{secret}@db/orders"
    arguments = {"password": secret, "sql": {"$file": {"path": "a.sql", "text": f"login\n{secret}"}}}
    old = dag(
        "orders",
        [task("a", args=arguments), task("b", "a", args={"bash_command": f"run {secret}"})],
        labels=(Label("a", "b", secret),),
        params={"api_key": Param(("another-one-2",))},
        options={"default_args": {"token": "a-third-one-3"}},
        dag_dependencies=(DagDependency("asset", "downstream", url, url),),
    )
    html = diff_html([old], [replace(old, catchup=True)])
    assert re.findall("hunter2|another-one|a-third-one", html) == []
    assert "postgresql://app:" in html


def test_nothing_collides_however_groups_are_folded(open_page):
    chance = random.Random(1)
    tasks = []
    for number in range(28):
        prefix = chance.choice(["", "", "a.", "a.inner.", "b.", "c."])
        parents = chance.sample([one.task_id for one in tasks], min(len(tasks), chance.randrange(3)))
        tasks.append(task(f"{prefix}task_{number}{'_long' * chance.randrange(3)}", *parents))
    groups = (Group("a"), Group("a.inner", "a"), Group("b"), Group("c"), Group("empty"))
    tab = open_page(diff_html([], [dag("tangle", tasks, groups=groups)]))
    assert tab.locator(".edge").count() == sum(len(one.depends_on) for one in tasks)
    assert tab.evaluate(COLLISIONS) == []
    for group in ("a.inner", "b", "a", "c", "b"):
        tab.get_by_label(f"{group} added", exact=True).locator(".handle").dispatch_event("click")
        assert tab.evaluate(COLLISIONS) == []


def test_a_change_among_a_thousand_tasks_is_in_sight(open_page):
    tasks = [task("start")]
    for number in range(100):
        tasks += [task(f"g{number}.step{step}", "start") for step in range(10)]
    old = dag("large", tasks, groups=tuple(Group(f"g{number}") for number in range(100)))
    tasks[505] = replace(tasks[505], retries=3)
    tasks[702] = task("g70.step1", "start", "g70.step0")
    tab = open_page(diff_html([old], [replace(old, tasks=tuple(tasks))]))

    def is_in_sight(selector):
        box, canvas = tab.locator(selector).bounding_box(), tab.locator("#canvas").bounding_box()
        inside = (
            0 < box["x"] - canvas["x"] < canvas["width"] and 0 < box["y"] - canvas["y"] < canvas["height"]
        )
        return inside and box["height"] > 25

    assert tab.locator(".node.task").count() == 21
    assert is_in_sight(".node.changed")
    tab.keyboard.type("nn")
    assert selected(tab) == "g70.step1"
    tab.click("#open-all")
    assert tab.locator(".node.task").count() == 1001
    tab.keyboard.type("/g99.step9\n")
    assert is_in_sight(".node.selected")

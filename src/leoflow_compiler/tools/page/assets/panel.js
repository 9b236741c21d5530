// The side panel: the changes, arguments and neighbours of the selected node, or of the whole chart.

const LINE_CLASSES = { "+": "added", "-": "removed", "~": "changed" };
const MOST_LINES = 300;
const MOST_ENTRIES = 12;

function showPanel(app) {
  const { chart, selected } = app;
  const node = selected ?? chart.about;
  const linked = selected && app.chartOf(selected);
  const back = { class: "action", click: () => app.select(null) };
  const changes = (linked?.about ?? node).changes.map((index) => changeBlock(app.page.changes[index]));
  replaceContent(
    byId("panel"),
    selected && html("button", back, `\u2039 ${chart.about.id}`),
    html("h2", {}, node.id, statusBadge(node.status)),
    html("p", { class: "faint" }, subtitle(node, chart)),
    linked && html("button", { class: "action", click: () => app.show(linked) }, "Show its tasks \u203a"),
    section("What follows", (linked?.about ?? node).consequences.map((text) => html("p", { class: "follows" }, text))),
    section("Changes", changes),
    !selected && section("Marked in the graph", nodeEntries(chart.changed, app)),
    Object.entries(node.tables).map(([title, rows]) => section(title, [table(rows)])),
    selected && section("Holds", nodeEntries(membersOf(selected), app)),
    selected && section("Upstream", edgeEntries(selected, "end", "start", app)),
    selected && section("Downstream", edgeEntries(selected, "start", "end", app)),
  );
  byId("panel").scrollTop = 0;
}

function subtitle(node, chart) {
  if (node.kind === "group") return `${node.mapped ? "Mapped group" : "Group"} of ${counted(tasksNow(node), "task")}`;
  if (node !== chart.about) return node.detail;
  if (chart !== chart.part.map) return `${counted(tasksNow(chart), "task")} \u00b7 ${node.detail}`;
  return chart.edges.length ? node.detail : "No asset, sensor or trigger links these DAGs.";
}

function section(title, content) {
  return content.length > 0 && html("section", {}, html("h3", {}, title), content);
}

function changeBlock(text) {
  // The terminal's deep indent would waste a narrow panel.
  const show = (line) => html("span", { class: LINE_CLASSES[line[0]] ?? "" }, line.replace(/^(.) {5}/, "$1   "));
  return html("pre", {}, firstOf(text.split("\n"), MOST_LINES, show));
}

function table(rows) {
  const cells = rows.map(([name, text, isBlock]) => {
    if (!isBlock) return [html("dt", {}, name), html("dd", {}, text)];
    const lines = firstOf(text.split("\n"), MOST_LINES, (line) => html("span", {}, line));
    return [html("dt", { class: "block" }, name), html("dd", { class: "block" }, html("pre", {}, lines))];
  });
  return html("dl", {}, cells);
}

function membersOf(node) {
  return node.children.flatMap((child) => (child.kind === "grid" ? child.children : [child]));
}

function nodeEntries(nodes, app) {
  return firstOf(nodes, MOST_ENTRIES, (node) => {
    const mark = statusBadge(node.status) || (isRewired(node) && badge("changed", " edges"));
    return entry(node.id, mark, () => app.goTo(node));
  });
}

function edgeEntries(node, ownEnd, otherEnd, app) {
  const edges = node.edges.filter((edge) => edge[ownEnd] === node);
  edges.sort((a, b) => Boolean(b.status) - Boolean(a.status));
  return firstOf(edges, MOST_ENTRIES, (edge) => {
    const label = [edge[otherEnd].id, edge.label && html("small", {}, edge.label)];
    return entry(label, badge(edge.status, ` edge ${edge.status}`), () => app.goTo(edge[otherEnd]));
  });
}

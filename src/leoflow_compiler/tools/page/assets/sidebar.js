// The sidebar: the list of DAGs, or what a search found in all of them.

const MOST_HITS = 50;

// Matches in an id come before those in an operator or argument.
function search(charts, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return [];
  const matches = (text) => words.every((word) => text.includes(word));
  const [inIds, elsewhere] = [[], []];
  for (const chart of charts) {
    const isMap = chart === chart.part.map;
    for (const node of isMap ? chart.nodes : [chart.about, ...chart.nodes]) {
      if (node.kind === "grid" || (isMap && chart.part.dagsById.has(node.id) && node.kind === "dag")) continue;
      node.searched ??= searchedText(node);
      const hit = { chart, node: node === chart.about ? null : node };
      if (matches(node.id.toLowerCase())) inIds.push(hit);
      else if (matches(node.searched)) elsewhere.push(hit);
    }
  }
  return [...inIds, ...elsewhere];
}

function searchedText(node) {
  const rows = Object.values(node.tables).flat().map(([name, text]) => `${name} ${text}`);
  return [node.id, node.detail, ...rows].join("\n").toLowerCase();
}

function showHits(app) {
  const show = (hit) => {
    const node = hit.node ?? hit.chart.about;
    const place = [hit.chart.part.name, hit.node ? hit.chart.about.id : "DAG"].filter(Boolean).join(" \u00b7 ");
    return entry([node.id, html("small", {}, place)], badge(node.status, ""), () => app.goToHit(hit));
  };
  const count = html("p", { class: "faint", role: "status" }, counted(app.hits.length, "result"));
  replaceContent(byId("list"), count, firstOf(app.hits, MOST_HITS, show));
}

function showCharts(app) {
  const show = (chart) => {
    let badges = statusCounts(chart.counts).map(([status, count]) => badge(status, count));
    if (chart.about.status !== "changed") badges = statusBadge(chart.about.status);
    else if (!badges.length) badges = badge("changed", "");
    chart.entry = entry(chart.about.id, badges, () => app.show(chart));
    return chart.entry;
  };
  const parts = app.parts.map((part) => [
    part.name && html("h3", {}, `Profile ${part.name}`),
    show(part.map),
    !part.name && part.dags.length > 0 && html("h3", {}, counted(part.dags.length, "DAG")),
    part.dags.map(show),
  ]);
  replaceContent(byId("list"), parts);
  markCurrent(app);
}

function markCurrent(app) {
  for (const chart of app.charts) chart.entry.setAttribute("aria-current", chart === app.chart);
}

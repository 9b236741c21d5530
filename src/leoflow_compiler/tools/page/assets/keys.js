// The keyboard.

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_STEP = 120;

function onKey(app, event) {
  if (event.metaKey || (event.ctrlKey && !event.altKey)) return;
  const inSearch = event.target === byId("search");
  const command = inSearch ? searchKeys(app)[event.key] : (canvasKey(app, event) ?? pageKeys(app)[event.key]);
  if (!command || byId("keys").matches(":popover-open")) return;
  event.preventDefault();
  command();
}

function searchKeys(app) {
  return {
    Enter: () => app.hits.length && app.goToHit(app.hits[0]),
    ArrowDown: () => byId("list").querySelector("button")?.focus(),
    Escape: () => {
      byId("search").value = "";
      app.search();
      byId("canvas").focus();
    },
  };
}

function pageKeys(app) {
  return {
    "/": () => byId("search").select(),
    "?": () => byId("keys").showPopover(),
    n: () => app.stepChange(1),
    p: () => app.stepChange(-1),
    "]": () => app.stepChart(1),
    "[": () => app.stepChart(-1),
    m: () => app.show(app.chart.part.map),
    "+": () => app.viewport.zoom(1.25),
    "=": () => app.viewport.zoom(1.25),
    "-": () => app.viewport.zoom(0.8),
    0: () => app.viewport.fit(app.chart.size),
    Escape: () => app.select(null),
  };
}

// Elsewhere these keys scroll and press buttons.
function canvasKey(app, event) {
  if (event.target !== byId("canvas") && event.target !== document.body) return null;
  if (event.key === "Enter" || event.key === " ") return () => app.selected && app.activate(app.selected);
  const direction = DIRECTIONS[event.key];
  if (!direction || event.altKey) return null;
  if (event.shiftKey) return () => app.viewport.pan(-direction[0] * PAN_STEP, -direction[1] * PAN_STEP);
  return () => {
    const next = app.selected ? nearest(app.chart, app.selected, direction) : firstNode(app.chart);
    if (next) app.goTo(next);
  };
}

function firstNode(chart) {
  const nodes = chart.shown.filter((node) => node.kind !== "grid");
  return nodes.sort((a, b) => a.box.x - b.box.x || a.box.y - b.box.y)[0];
}

// The nearest node whose corner lies in that direction; straight ahead counts as nearer.
function nearest(chart, from, [dx, dy]) {
  let [best, least] = [null, Infinity];
  for (const node of chart.shown) {
    const [x, y] = [node.box.x - from.box.x, node.box.y - from.box.y];
    const ahead = x * dx + y * dy;
    const distance = ahead + 2 * Math.abs(x * dy + y * dx);
    if (node.kind !== "grid" && ahead > 1 && distance < least) [best, least] = [node, distance];
  }
  return best;
}

// The lines between placed nodes. Edges that folding or a grid gives the same ends become one line.

function linesOf(chart) {
  const lines = new Map();
  for (const edge of chart.edges) {
    const [left, entered] = [pathTo(edge.start), pathTo(edge.end)];
    while (left.length && left[0] === entered[0] && left[0].open) {
      left.shift();
      entered.shift();
    }
    if (left[0] === entered[0]) continue;
    for (const path of [left, entered]) {
      path.length = path.findIndex((node) => !node.open || node.kind === "grid") + 1;
    }
    const key = `${left.at(-1).index}>${entered.at(-1).index} ${edge.status}`;
    if (!lines.has(key)) lines.set(key, { ...edge, ...course(chart, left, entered), nodes: new Set() });
    lines.get(key).nodes.add(shownAs(edge.start)).add(shownAs(edge.end));
  }
  // Marked lines are drawn over those that share their lanes.
  return [...lines.values()].sort((a, b) => Boolean(a.status) - Boolean(b.status));
}

// A line is level within a column, where its lane keeps nodes away, and curves between columns.
function course(chart, left, entered) {
  const [start, end] = [left.at(-1).box, entered.at(-1).box];
  const pen = new Pen(start.x + start.width, start.y + start.height / 2);
  pen.levelTo(start.x + start.reach);
  for (const node of left.slice(1).reverse()) {
    for (const lane of lanesOf(node.parent, `${node.index}>`)) pen.cross(lane);
    pen.levelTo(node.parent.box.x + node.parent.box.reach);
  }

  const [from, to] = [left[0].box, entered[0].box];
  const lanes = lanesOf(left[0].parent ?? chart.top, `${left[0].index}>${entered[0].index}`);
  for (const lane of lanes) {
    if (to.column > from.column) pen.cross(lane);
    else pen.crossBack(lane);
  }
  pen.arcs = !lanes.length && to.column !== from.column + 1;

  const inner = entered.slice(1).flatMap((node) => lanesOf(node.parent, `>${node.index}`));
  const y = end.y + end.height / 2;
  // It is level by the time that it enters a group, so it can't run through the group's title.
  pen.curveTo(to.x - to.lead - 6, inner[0]?.y ?? y);
  for (const lane of inner) pen.cross(lane);
  if (end !== to) pen.curveTo(end.x - end.lead - 6, y);
  pen.levelTo(end.x - 1);
  return { path: pen.path, labelAt: { x: end.x - end.lead / 2 - 12, y: y - 5 } };
}

function lanesOf(holder, key) {
  return (holder.layout.routes[key] ?? []).map((index) => holder.cells[index]);
}

class Pen {
  constructor(x, y) {
    Object.assign(this, { x, y, heading: 1, arcs: false, path: `M${x} ${y}` });
  }

  levelTo(x) {
    this.x = x;
    this.path += `H${x}`;
  }

  curveTo(x, y, heading = 1) {
    const turns = heading !== this.heading;
    const pull = turns ? 26 : Math.abs(x - this.x) / 2;
    const lift = this.arcs ? 220 : 0;
    this.path += `C${this.x + pull * this.heading} ${this.y - lift} ${x - pull * heading} ${y - lift} ${x} ${y}`;
    Object.assign(this, { x, y, heading, arcs: false });
  }

  cross(lane) {
    this.curveTo(lane.x, lane.y);
    this.levelTo(lane.x + lane.reach);
  }

  crossBack(lane) {
    this.curveTo(lane.x + lane.reach, lane.y, -1);
    this.levelTo(lane.x);
  }
}

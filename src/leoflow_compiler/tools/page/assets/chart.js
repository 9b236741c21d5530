// A chart from the page's data, with its nodes joined up, and which of its groups are open.

// A chart with more tasks starts with only the groups open that hold its first changes.
const MOST_TASKS_UNFOLDED = 30;
const MOST_CHANGES_UNFOLDED = 12;

class Chart {
  constructor(data, part) {
    this.part = part;
    this.about = data.about;
    this.nodes = data.nodes;
    this.top = { children: [], layout: data.layouts.top, open: true };
    this.nodes.forEach((node, index) => {
      const counts = { tasks: 0, added: 0, removed: 0, changed: 0 };
      Object.assign(node, { index, counts, children: [], edges: [], layout: data.layouts[index] });
    });
    for (const node of this.nodes) {
      node.parent = this.nodes[node.parent] ?? null;
      (node.parent ?? this.top).children.push(node);
    }
    this.edges = data.links.map(([start, end, label, dotted, status]) => {
      const edge = { start: this.nodes[start], end: this.nodes[end], label, dotted, status };
      for (const node of new Set([edge.start, edge.end])) node.edges.push(edge);
      return edge;
    });
    this.groups = this.nodes.filter((node) => node.kind === "group");
    this.changed = this.nodes.filter((node) => node.status || isRewired(node));
    this.count();
    for (const node of this.nodes) {
      node.open = node.kind === "grid" || (node.kind === "group" && this.counts.tasks <= MOST_TASKS_UNFOLDED);
    }
    if (this.changed.length <= MOST_CHANGES_UNFOLDED) this.changed.forEach(openAround);
  }

  count() {
    this.counts = { tasks: 0, added: 0, removed: 0, changed: 0 };
    for (const task of this.nodes.filter((node) => node.kind === "task")) {
      for (const holder of [this, ...pathTo(task.parent)]) {
        holder.counts.tasks += 1;
        if (task.status) holder.counts[task.status] += 1;
      }
    }
    // A folded group must show that something in it changed, even if no task did.
    for (const node of this.changed.filter((one) => one.kind !== "task" || !one.status)) {
      for (const holder of pathTo(node.parent)) {
        if (!statusCounts(holder.counts).length) holder.counts.changed = 1;
      }
    }
  }

  shownNodes() {
    return this.nodes.filter((node) => pathTo(node.parent).every((holder) => holder.open));
  }
}

// Whether an edge into it changed, for a reason other than an added or removed node.
function isRewired(node) {
  const stays = (end) => end.status !== "added" && end.status !== "removed";
  return node.edges.some((edge) => edge.status && edge.end === node && stays(edge.start));
}

// What was removed as a whole is counted as it was.
function tasksNow(holder) {
  return holder.counts.tasks - holder.counts.removed || holder.counts.tasks;
}

// The node and what holds it, outermost first.
function pathTo(node) {
  const path = [];
  for (; node; node = node.parent) path.unshift(node);
  return path;
}

// The node itself, or the folded group that hides it.
function shownAs(node) {
  return pathTo(node).find((one) => !one.open) ?? node;
}

function openAround(node) {
  for (const holder of pathTo(node.parent)) holder.open = true;
}

// Inside its group, an id needn't repeat the group's.
function shortName(node) {
  const group = pathTo(node.parent).findLast((holder) => holder.kind === "group");
  return group && node.id.startsWith(`${group.id}.`) ? node.id.slice(group.id.length + 1) : node.id;
}

function statusCounts(counts) {
  return Object.keys(SIGNS).filter((status) => counts[status]).map((status) => [status, counts[status]]);
}

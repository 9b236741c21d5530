// Draws a placed chart as SVG, and marks what is selected or found.

function defineArrows(defs) {
  for (const status of ["", ...Object.keys(SIGNS)]) {
    const shape = { markerWidth: 8, markerHeight: 8, refX: 7, refY: 4, markerUnits: "userSpaceOnUse" };
    const id = status ? `arrow-${status}` : "arrow";
    defs.append(svg("marker", { id, class: status, ...shape }, svg("path", { d: "M0 0.5L8 4L0 7.5z" })));
  }
}

// `actions` has select(node) and activate(node).
function draw(chart, scene, actions) {
  place(chart);
  chart.shown = chart.shownNodes().sort((a, b) => pathTo(a).length - pathTo(b).length);
  chart.lines = linesOf(chart);
  for (const node of chart.shown) node.element = nodeElement(node, actions);
  for (const line of chart.lines) {
    line.element = svg("path", { d: line.path, class: classes("edge", line.status, line.dotted && "dotted") });
  }
  replaceContent(
    scene,
    chart.shown.filter((node) => node.open).map((node) => node.element),
    chart.lines.map((line) => line.element),
    labelElements(chart.lines),
    chart.shown.filter((node) => !node.open).map((node) => node.element),
  );
}

// The labels of lines that end at one place are stacked.
function labelElements(lines) {
  const stacks = Map.groupBy(lines.filter((line) => line.label), ({ labelAt }) => `${labelAt.x} ${labelAt.y}`);
  return [...stacks.values()].map((stack) => {
    const { x, y } = stack[0].labelAt;
    const texts = new Set(stack.map((line) => line.shownLabel.text));
    return [...texts].map((text, row) => svg("text", { class: "label", x, y: y - 13 * row }, text));
  });
}

function classes(...names) {
  return names.filter(Boolean).join(" ");
}

function nodeElement(node, actions) {
  const { x, y, width, height } = node.box;
  const rx = node.kind === "asset" ? height / 2 : 8;
  const holdsChanges = statusCounts(node.counts).length > 0;
  const element = svg("g", {
    id: `node-${node.index}`,
    class: classes("node", node.kind, node.status, node.open && "open", holdsChanges && "holds-changes"),
    transform: `translate(${x} ${y})`,
  });
  const body = svg("rect", { class: "body", width, height, rx });
  if (node.kind === "grid") {
    return fill(element, {}, [body, svg("text", { class: "detail", x: PADDING, y: 23 }, node.id)]);
  }
  const isGroup = node.kind === "group";
  const left = isGroup ? 32 : 14;
  const counts = statusCounts(node.counts).map(([status, count]) =>
    svg("tspan", { class: status, dx: 8 }, `${SIGNS[status]}${count}`),
  );
  const attributes = {
    role: "button",
    "aria-label": classes(node.id, node.status),
    click: () => actions.select(node),
    dblclick: () => actions.activate(node),
  };
  return fill(element, attributes, [
    svg("title", {}, node.id),
    svg("rect", { class: "ring", x: -4, y: -4, width: width + 8, height: height + 8, rx: rx + 3 }),
    node.mapped && !node.open && svg("rect", { x: 4, y: 4, width, height, rx }),
    body,
    svg("text", { class: "name", x: left, y: node.open ? 23 : 20 }, node.name.text),
    !node.open && svg("text", { class: "detail", x: left, y: 36 }, node.note.text, counts),
    isGroup && foldHandle(node, element, actions),
    node.status && svg("circle", { cx: width - 3, cy: 2, r: 8 }),
    node.status && svg("text", { class: "sign", x: width - 3, y: 7 }, SIGNS[node.status]),
  ]);
}

function foldHandle(node, element, actions) {
  element.setAttribute("aria-expanded", node.open);
  const click = (event) => {
    event.stopPropagation();
    // The second click of a double click would undo the first.
    if (event.detail < 2) actions.activate(node);
  };
  const dblclick = (event) => event.stopPropagation();
  return [
    svg("path", { class: "chevron", d: node.open ? "M12 16l5 5l5 -5" : "M15 18l5 5l-5 5" }),
    svg("rect", { class: "handle", width: 30, height: node.open ? TITLE_HEIGHT : NODE_HEIGHT, rx: 8, click, dblclick }),
  ];
}

function markSelected(chart, selected) {
  for (const node of chart.shown) node.element.classList.toggle("selected", node === selected);
  for (const line of chart.lines) line.element.classList.toggle("near", line.nodes.has(selected));
  byId("scene").classList.toggle("has-selection", Boolean(selected) && !selected.open);
  byId("canvas").setAttribute("aria-activedescendant", selected?.element.id ?? "");
}

function markFound(chart, hits) {
  const found = new Set(hits.filter((hit) => hit.chart === chart && hit.node).map((hit) => shownAs(hit.node)));
  for (const node of chart.shown) node.element.classList.toggle("found", found.has(node));
}

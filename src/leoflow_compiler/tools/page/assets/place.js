// Turns a layout's columns and rows into pixels, for the groups that are open now.
// Each node gets a `box` with x, y, width and height; so does each cell, in its holder's `cells`.

const NODE_HEIGHT = 46;
const LONGEST_TEXT = 210;
const COLUMN_GAP = 44;
const ROW_GAP = 16;
const PADDING = 16;
const TITLE_HEIGHT = 36;
const SWEEPS = 4;

const ruler = document.createElement("canvas").getContext("2d");
const FONT_FAMILY = getComputedStyle(document.body).fontFamily;

// Ids tend to differ at either end, so a long one loses its middle.
function fitted(text, font) {
  ruler.font = `${font} ${FONT_FAMILY}`;
  const width = ruler.measureText(text).width;
  if (width <= LONGEST_TEXT) return { text, width };
  const letters = [...text];
  const kept = Math.max(Math.floor((letters.length * LONGEST_TEXT) / width / 2) - 1, 1);
  const short = `${letters.slice(0, kept).join("")}\u2026${letters.slice(-kept).join("")}`;
  return { text: short, width: ruler.measureText(short).width };
}

function place(chart) {
  for (const edge of chart.edges.filter((one) => one.label)) {
    edge.shownLabel ??= fitted(edge.label, "11px");
    for (const node of pathTo(edge.end)) {
      const comesFromOutside = !pathTo(edge.start).includes(node);
      if (comesFromOutside) node.labelWidth = Math.max(node.labelWidth ?? 0, edge.shownLabel.width);
    }
  }
  chart.size = arrangeLevel(chart.top, chart);
  moveContent(chart.top, 0, 0);
}

function measure(node, chart) {
  const isGroup = node.kind === "group";
  node.name ??= fitted(shortName(node), node.kind === "grid" ? "11px" : "600 13px");
  node.note ??= fitted(isGroup ? counted(tasksNow(node), "task") : node.detail, "11px");
  let noteWidth = node.note.width;
  for (const [, count] of statusCounts(node.counts)) noteWidth += 16 + 7 * String(count).length;
  const margins = isGroup ? 46 : 28;
  if (!node.open) {
    node.box = { width: Math.max(node.name.width, noteWidth, 56) + margins, height: NODE_HEIGHT };
    return;
  }
  const inside = node.kind === "grid" ? arrangeGrid(node, chart) : arrangeLevel(node, chart);
  node.box = {
    width: Math.max(inside.width + 2 * PADDING, node.name.width + margins),
    height: inside.height + TITLE_HEIGHT + PADDING,
  };
}

function arrangeGrid(grid, chart) {
  let area = 0;
  let foldedWidth = 0;
  for (const node of grid.children) {
    measure(node, chart);
    if (!node.open) foldedWidth = Math.max(foldedWidth, node.box.width);
  }
  for (const node of grid.children) {
    if (!node.open) node.box.width = foldedWidth;
    area += (node.box.width + ROW_GAP) * (node.box.height + ROW_GAP);
  }
  const size = { width: 0, height: 0 };
  let [x, y] = [0, 0];
  grid.cells = grid.children.map((node) => node.box);
  for (const box of grid.cells) {
    if (x > 0 && x + box.width > Math.sqrt(area) * 1.1) [x, y] = [0, size.height + ROW_GAP];
    Object.assign(box, { x, y });
    size.width = Math.max(size.width, x + box.width);
    size.height = Math.max(size.height, y + box.height);
    x += box.width + ROW_GAP;
  }
  return size;
}

function arrangeLevel(holder, chart) {
  const size = { width: 0, height: 0 };
  holder.cells = [];
  if (!holder.layout) return size;
  for (const [index, column, row] of holder.layout.cells) {
    const node = chart.nodes[index];
    if (node) measure(node, chart);
    const cell = node?.box ?? { width: 0, height: 0 };
    holder.cells.push(Object.assign(cell, { node, column, row, before: [], after: [] }));
  }
  for (const [start, end] of holder.layout.joins) {
    holder.cells[start].after.push(holder.cells[end]);
    holder.cells[end].before.push(holder.cells[start]);
  }
  for (const band of holder.layout.bands) {
    const cells = band.map((index) => holder.cells[index]);
    const columns = [];
    for (const cell of cells.toSorted((a, b) => a.row - b.row)) (columns[cell.column] ??= []).push(cell);
    size.width = Math.max(size.width, setLefts(columns.filter(Boolean)));
    setMiddles(columns.filter(Boolean));
    const top = cells.reduce((least, cell) => Math.min(least, cell.middle - cell.height / 2), Infinity);
    const offset = size.height ? size.height + ROW_GAP : 0;
    for (const cell of cells) {
      cell.y = cell.middle - cell.height / 2 - top + offset;
      size.height = Math.max(size.height, cell.y + cell.height);
    }
  }
  return size;
}

// Returns the width of all the columns. A cell's `reach` is how far its column goes on to its right.
function setLefts(columns) {
  let right = 0;
  for (const cells of columns) {
    const widest = (widthOf) => cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 0);
    const lead = widest((cell) => cell.node?.labelWidth ?? 0);
    const left = right + lead + (right ? COLUMN_GAP + Math.min(cells.length * 3, 60) : 0);
    const width = widest((cell) => cell.width);
    const evenWidth = widest((cell) => (cell.node?.open ? 0 : cell.width));
    for (const cell of cells) {
      if (cell.node && !cell.node.open) cell.width = evenWidth;
      Object.assign(cell, { x: left, lead, reach: width });
    }
    right = left + width;
  }
  return right;
}

// The layout's rows assume cells of one size. From there, cells move towards their neighbours, in order.
function setMiddles(columns) {
  for (const cells of columns) spread(cells, (cell) => cell.row * (NODE_HEIGHT + ROW_GAP));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const cells of columns.toReversed()) spread(cells, (cell) => middleOf(cell.after) ?? cell.middle);
    for (const cells of columns) spread(cells, (cell) => middleOf(cell.before) ?? cell.middle);
  }
}

function middleOf(cells) {
  return cells.length ? cells.reduce((sum, cell) => sum + cell.middle, 0) / cells.length : null;
}

// Puts each cell as near its wish as it can get with no overlap: cells that collide move as one block.
function spread(cells, wishOf) {
  const blocks = [];
  let filled = 0;
  for (const cell of cells) {
    cell.packed = filled + cell.height / 2;
    filled += cell.height + ROW_GAP;
    const block = { count: 1, shift: wishOf(cell) - cell.packed };
    while (blocks.length && blocks.at(-1).shift > block.shift) {
      const above = blocks.pop();
      block.shift = (block.shift * block.count + above.shift * above.count) / (block.count + above.count);
      block.count += above.count;
    }
    blocks.push(block);
  }
  let next = 0;
  for (const block of blocks) {
    for (const cell of cells.slice(next, next + block.count)) cell.middle = cell.packed + block.shift;
    next += block.count;
  }
}

// From positions within a holder to positions in the chart.
function moveContent(holder, x, y) {
  for (const cell of holder.cells) {
    cell.x += x;
    cell.y += y;
  }
  for (const node of holder.children) {
    if (node.open) moveContent(node, node.box.x + PADDING, node.box.y + TITLE_HEIGHT);
  }
}

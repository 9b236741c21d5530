// Making elements. Strings become text nodes, so nothing here parses markup.

const SIGNS = { added: "+", removed: "\u2212", changed: "~" };

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child);
  }
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(byId("canvas").namespaceURI, tag), attributes, children);
}

function replaceContent(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

function badge(status, text = status) {
  return status && html("span", { class: `badge ${status}`, title: status }, `${SIGNS[status]}${text}`);
}

function statusBadge(status) {
  return badge(status, ` ${status}`);
}

function entry(label, extras, click) {
  return html("button", { class: "entry", click }, html("span", {}, label), extras);
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// The first items, and a button for the rest, so that a long list costs nothing until it is asked for.
function firstOf(items, limit, show) {
  if (items.length <= limit) return items.map(show);
  const more = html("button", { class: "action" }, `Show all ${items.length.toLocaleString("en")}`);
  more.addEventListener("click", () => {
    more.replaceWith(fill(document.createDocumentFragment(), {}, items.slice(limit).map(show)));
  });
  return [items.slice(0, limit).map(show), more];
}

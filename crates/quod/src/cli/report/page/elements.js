// Making elements. Strings only ever become text nodes and attributes, never markup.

const ROW = 22;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child != null && child !== false) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const classes = (...names) => names.filter(Boolean).join(" ");
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const range = (from, to) => Array.from({ length: Math.max(0, to - from) }, (_, index) => from + index);
const greatest = (numbers, least = 0) => numbers.reduce((one, other) => Math.max(one, other), least);
/** Red is kept for faults. */
const colour = (actor) => `hsl(${[222, 165, 275, 32, 195, 315, 95, 248][actor % 8]} 62% var(--tone))`;
const pin = (actor, title) => html("span", { class: "pin", style: `background: ${colour(actor)}`, title });

/** `text`, cut to about `width` pixels. */
function fitted(text, width, letter = 6.8) {
  const most = Math.floor(width / letter);
  return text.length <= most ? text : most < 2 ? "" : text.slice(0, most - 1) + "…";
}

/** How many of the rising `numbers` are at most `limit`. */
function countUpTo(numbers, limit) {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The head of an arrow that comes from `from` and ends at `to`. */
function tip(from, to) {
  const angle = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  return svg("path", { class: "tip", d: "M0 0l-9 -4v8z", transform: `translate(${to.x} ${to.y}) rotate(${angle})` });
}

const pane = (id, title, tools, content) =>
  html("section", { class: "pane", id }, html("div", { class: "bar" }, html("span", {}, title), tools), content);

/**
 * A scrolling area that holds only what is in sight, so that its size does not matter.
 * `size()` gives the whole width and height, and `draw(view)` the elements in sight.
 */
class Viewport {
  constructor(size, draw) {
    Object.assign(this, { size, draw, window: html("div", { class: "window" }) });
    this.space = html("div", {}, this.window);
    this.element = html("div", { class: "scroller", onscroll: () => this.paint() }, this.space);
    new ResizeObserver(() => this.paint()).observe(this.element);
  }

  resize() {
    const [width, height] = this.size();
    this.space.style.cssText = `min-width: ${width}px; height: ${height}px; min-height: 100%`;
  }

  paint() {
    if (!this.element.clientHeight) return;
    this.resize();
    const { scrollLeft: left, scrollTop: top, clientWidth: width, clientHeight: height } = this.element;
    this.window.style.cssText = `width: ${width}px; height: ${height}px`;
    this.window.replaceChildren(this.draw({ left, top, width, height }));
  }

  /** Brings a stretch into sight. `covered` pixels at the start lie under a heading. */
  reveal(axis, from, length, covered = 0) {
    this.resize();
    const [offset, extent] = axis === "x" ? ["scrollLeft", "clientWidth"] : ["scrollTop", "clientHeight"];
    const [start, room] = [this.element[offset], this.element[extent] - covered];
    const margin = clamp((room - length) / 2, 0, 2 * ROW);
    const near = clamp(start, from + length + margin - room, from - margin);
    this.element[offset] = Math.abs(near - start) > 4 * ROW ? from + (length - room) / 2 : near;
  }
}

/** A viewport on `count()` rows. */
function list(count, row, width = () => 0) {
  return new Viewport(
    () => [width(), count() * ROW],
    ({ left, top, height }) => {
      const first = Math.floor(top / ROW);
      const rows = range(first, Math.min(count(), Math.ceil((top + height) / ROW))).map(row);
      return html("div", { style: `margin: ${first * ROW - top}px 0 0 ${-left}px` }, rows);
    },
  );
}

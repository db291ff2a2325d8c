// Text only ever enters the page as text nodes and attribute values, never as markup.

// Ten hues can be told apart. A tokenizer's number, which goes wherever its colour does, settles it.
const COLOURS = [
  "#2f6fd0", "#d9730d", "#1f9160", "#d13b40", "#8659d6",
  "#96643a", "#d1499f", "#6f7785", "#8a8f0e", "#0e97ab",
];
const colour = (index) => COLOURS[index % COLOURS.length];
const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const whole = (value) => value.toLocaleString("en");
const decimal = (value) => (value === null ? "–" : value.toFixed(2));

function signed(value, digits = 1) {
  const size = Math.abs(value * 100).toFixed(digits);
  return `${Number(size) ? (value > 0 ? "+" : "−") : ""}${size}%`;
}

// Text that may run from right to left, kept from reordering what stands around it.
const isolated = (...children) => html("bdi", {}, ...children);

function inBytes(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 4);
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(power && amount < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function percent(value) {
  if (value === null) return "–";
  if (value === 0 || value === 1) return `${value * 100}%`;
  return value < 0.0001 ? "<0.01%" : `${(Math.min(value, 0.999) * 100).toFixed(value < 0.001 ? 2 : 1)}%`;
}

function visible(text) {
  const known = { " ": "·", "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  const escaped = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  return text.replace(/[\p{Cc}\p{Cf}\p{Z}]/gu, (c) => known[c] ?? escaped(c));
}

// Visible text as nodes. Escapes such as \xd8 are isolated, since their Latin letters would
// otherwise turn right-to-left text around.
const legible = (text) =>
  visible(text).split(/(\\(?:x[\da-f]{2}|u\{[\da-f]+\}|[nrt]))/).map((part, index) => (index % 2 ? isolated(part) : part));

// A column is [heading, a row's content, whether it is a number, a row's background].
function table(columns, rows) {
  const cell = (tag, isNumber, content, fill) =>
    html(tag, { class: isNumber ? "number" : "", style: fill ? `background: ${fill}` : "" }, content);
  const head = columns.map(([heading, , isNumber]) => cell("th", isNumber, heading));
  const body = rows.map((row) =>
    html("tr", {}, columns.map(([, content, isNumber, fill]) =>
      cell("td", isNumber, content(row), fill?.(row)))));
  return html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body));
}

// Fills a select, and returns a function that gives the chosen value.
function menu(id, choices, onChange) {
  const select = filled(byId(id), {}, choices.map(([label]) => html("option", {}, label)));
  select.addEventListener("change", onChange);
  return () => choices[select.selectedIndex][1];
}

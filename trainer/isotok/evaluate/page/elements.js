// Text only ever enters the page as text nodes and attribute values, never as markup.

const COLOURS = ["#2f6fd0", "#e08a1e", "#2a9d78", "#c4508f", "#7b61c9", "#8a8f99"];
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

function percent(value) {
  if (value === null) return "–";
  if (value === 0 || value === 1) return `${value * 100}%`;
  return value < 0.0001 ? "<0.01%" : `${(Math.min(value, 0.9999) * 100).toFixed(2)}%`;
}

function visible(text) {
  const known = { " ": "·", "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  const escaped = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  return text.replace(/[\p{Cc}\p{Cf}\p{Z}]/gu, (c) => known[c] ?? escaped(c));
}

// A column is [heading, a row's content, whether it is a number].
function table(columns, rows) {
  const cell = (tag, isNumber, content) => html(tag, isNumber ? { class: "number" } : {}, content);
  const head = columns.map(([heading, , isNumber]) => cell("th", isNumber, heading));
  const body = rows.map((row) =>
    html("tr", {}, columns.map(([, content, isNumber]) => cell("td", isNumber, content(row)))));
  return html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body));
}

// Fills a select, and returns a function that gives the chosen value.
function menu(id, choices, onChange) {
  const select = filled(byId(id), {}, choices.map(([label]) => html("option", {}, label)));
  select.addEventListener("change", onChange);
  return () => choices[select.selectedIndex][1];
}

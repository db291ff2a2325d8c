// What each tokenizer is, and which kind of text makes the difference between them.

const CLASSES = [
  ["Letters", "letters"], ["Digits", "digits"], ["Punctuation", "punctuation"], ["White space", "whitespace"],
];
const MAIN_PART = 2 / 3; // One class that makes this much of a change is named as its cause.

function showOptions() {
  const folder = (one) => html("code", { class: "quiet" }, one.name);
  const keys = Object.keys(first.options ?? {});
  byId("options").parentElement.hidden = !keys.length;
  byId("options").append(table([
    ["Tokenizer", named],
    ...keys.map((key) => [key, (one) => html("code", { dir: "auto" }, one.options[key])]),
    ...(names.some((name, index) => name !== fullNames[index]) ? [["Folder", folder]] : []),
  ], tokenizers));
}

const points = (part) => signed(part, 2);

// One sentence on a change, which names the class behind it if there is one.
function verdict({ change: [change, margin], change_by_class: parts }) {
  if (!parts) return "";
  if (Math.abs(change) <= (margin ?? 0)) return "No clear change.";
  const [most, next] = CLASSES
    .map(([label, key]) => ({ name: label.toLowerCase(), share: parts[key] / change }))
    .sort((a, b) => b.share - a.share);
  if (most.share + next.share < 0.8 && most.share < MAIN_PART) return "Spread over several classes.";
  if (most.share < MAIN_PART) return html("strong", {}, `Mostly ${most.name} and ${next.name}.`);
  const cause = `${most.share < 0.95 ? "Mostly" : "All from"} ${most.name}.`;
  return [html("strong", {}, cause), ` The rest: ${points(change * (1 - most.share))}`];
}

function showClasses() {
  const choices = groups.length > 1 ? groups.map(([name], row) => [name, (one) => one.groups[row]]) : [];
  const chosen = menu("class-group", [["All the text", (one) => one.total], ...choices], draw);
  byId("class-group").hidden = !choices.length;
  byId("class-note").textContent = hasBaseline
    ? "Each class's part of the change from the baseline, and its tokens. The parts add up to the change."
    : "Each class's share of the tokens, and their number.";
  function draw() {
    const of = chosen();
    const part = (one, key) => (one === reference ? null : of(one).change_by_class?.[key] ?? null);
    const cell = (key) => (one) => {
      const [count, [all]] = [of(one).tokens_by_class[key], of(one).tokens];
      if (hasBaseline && part(one, key) === null) return html("span", { class: "margin" }, whole(count));
      const lead = hasBaseline ? points(part(one, key)) : percent(all ? count / all : null);
      return [lead, " ", html("span", { class: "margin count" }, whole(count))];
    };
    const change = [
      ["Change in tokens", (one) => (one === reference ? "baseline" : figure(of(one).change)), true],
      ["Cause", (one) => (one === reference ? "" : verdict(of(one)))],
    ];
    byId("by-class").replaceChildren(table([
      ["Tokenizer", named],
      ...CLASSES.map(([label, key]) => [label, cell(key), true, (one) => shade(-(part(one, key) ?? 0))]),
      ...(hasBaseline ? change : []),
    ], tokenizers));
  }
  draw();
}

showOptions();
showClasses();

const ROWS_AT_ONCE = 100;
const SCRIPTS_SHOWN = 8;

const { tokenizers } = JSON.parse(byId("data").textContent);
const names = tokenizers.map((one) => one.name);
const [first] = tokenizers;
for (const one of tokenizers) {
  one.entries = one.entries.map(([id, token, text, bytes, uses, script, flags]) =>
    ({ id, token, text, bytes, uses, script, flags }));
  one.entryOf = new Map(one.entries.map((entry) => [entry.id, entry]));
}

const METRICS = [
  ["Bytes per token", "bytes_per_token", decimal],
  ["Characters per token", "characters_per_token", decimal],
  ["Fertility", "fertility", decimal],
  ["Unknown", "unknown_rate", percent],
  ["Byte fallback", "fallback_rate", percent],
  ["Round trip", "round_trip", percent],
  ...(first.total.parity === null ? [] : [["Parity", "parity", decimal]]),
];

const named = (one) =>
  [html("span", { class: "key", style: `background: ${colour(tokenizers.indexOf(one))}` }), one.name];
const piece = (entry) =>
  html("span", { class: ["piece", ...entry.flags].join(" "), title: `${entry.id} ${entry.token}` },
    visible(entry.text));

function showSummary() {
  const { documents, bytes } = first.total;
  byId("scope").append(`${whole(documents)} documents, ${whole(bytes)} bytes`);
  const ofVocabulary = (heading, key, format) => [heading, (one) => format(one.vocabulary[key]), true];
  byId("summary").append(table([
    ["Tokenizer", named],
    ["Model", (one) => one.model],
    ofVocabulary("Size", "size", whole),
    ...METRICS.map(([heading, key, format]) => [heading, (one) => format(one.total[key]), true]),
    ofVocabulary("Unused", "unused", whole),
    ofVocabulary("Unreachable", "unreachable", whole),
    ofVocabulary("Partial UTF-8", "partial_utf8", whole),
    ofVocabulary("Rényi efficiency", "renyi_efficiency", decimal),
  ], tokenizers));
}

function showGroups() {
  const chosen = menu("metric", METRICS.map(([label, ...metric]) => [label, metric]), draw);
  function draw() {
    const [key, format] = chosen();
    const rows = first.groups.map(([group], row) =>
      [group, tokenizers.map((one) => one.groups[row][1][key])]);
    byId("by-group").replaceChildren(barChart(rows, names, format));
  }
  draw();
}

function showSizes() {
  const series = tokenizers.map((one) =>
    one.vocabulary.compression_by_size.map((point) => [point.size, point.bytes_per_token]));
  byId("by-size").append(lineChart(series, names));
}

function showScripts() {
  const shares = tokenizers.map((one) => new Map(one.vocabulary.scripts.map((s) => [s.script, s.share])));
  const rows = [...new Set(shares.flatMap((share) => [...share.keys()]))]
    .map((script) => [script, shares.map((share) => share.get(script) ?? 0)])
    .sort(([, a], [, b]) => Math.max(...b) - Math.max(...a));
  const rest = rows.splice(SCRIPTS_SHOWN);
  const others = shares.map((_, index) => rest.reduce((sum, [, values]) => sum + values[index], 0));
  byId("by-script").append(barChart(rest.length ? [...rows, ["Others", others]] : rows, names, percent));
}

function showSamples() {
  const chosen = menu("sample", first.samples.map(([group], row) => [group, row]), draw);
  function draw() {
    byId("splits").replaceChildren(...tokenizers.flatMap((one) => {
      const [, ids] = one.samples[chosen()];
      const lost = one.groups[chosen()][1].example_loss;
      const loss = lost && `Round trip: ${visible(lost.text)} comes back as ${visible(lost.decoded)}`;
      return [
        html("h3", {}, named(one), html("span", { class: "quiet" }, ` ${ids.length} tokens`)),
        html("div", { class: "split", dir: "auto" }, ids.map((id) => piece(one.entryOf.get(id)))),
        html("div", { class: "quiet" }, loss ?? ""),
      ];
    }));
  }
  draw();
}

function showVocabulary() {
  const scripts = new Set(tokenizers.flatMap((one) => one.vocabulary.scripts.map((s) => s.script)));
  const flagged = (flag) => (entry) => entry.flags.includes(flag);
  const tokenizer = menu("tokenizer", tokenizers.map((one) => [one.name, one]), search);
  const kind = menu("kind", [
    ["All tokens", () => true],
    ["Unused", flagged("unused")],
    ["Unreachable", flagged("unreachable")],
    ["Partial UTF-8", flagged("partial_utf8")],
    ...[...scripts].map((script) => [script, (entry) => entry.script === script]),
  ], search);
  const order = menu("order", [
    ["Most used first", (a, b) => b.uses - a.uses],
    ["Longest first", (a, b) => b.bytes - a.bytes],
    ["By id", (a, b) => a.id - b.id],
  ], search);
  let [found, shown] = [[], 0];

  function search() {
    const query = byId("search").value;
    const lower = query.toLowerCase();
    const exact = (entry) => entry.text === query || entry.token === query || `${entry.id}` === query;
    const matches = (entry) =>
      exact(entry) || entry.text.toLowerCase().includes(lower) || entry.token.includes(query);
    const [isOfKind, compare] = [kind(), order()];
    found = tokenizer().entries.filter((entry) => isOfKind(entry) && matches(entry));
    found.sort((a, b) => exact(b) - exact(a) || compare(a, b));
    shown = 0;
    showMore();
  }

  function showMore() {
    shown = Math.min(shown + ROWS_AT_ONCE, found.length);
    byId("matches").textContent = `${whole(shown)} of ${whole(found.length)}`;
    byId("more").hidden = shown === found.length;
    byId("tokens").replaceChildren(table([
      ["Id", (entry) => `${entry.id}`, true],
      ["Text", piece],
      ["Spelling", (entry) => visible(entry.token)],
      ["Bytes", (entry) => whole(entry.bytes), true],
      ["Uses", (entry) => whole(entry.uses), true],
      ["Script", (entry) => entry.script],
      ["Notes", (entry) => entry.flags.join(", ")],
    ], found.slice(0, shown)));
  }

  byId("search").addEventListener("input", search);
  byId("more").addEventListener("click", showMore);
  search();
}

showSummary();
showGroups();
showSizes();
showScripts();
showSamples();
showVocabulary();

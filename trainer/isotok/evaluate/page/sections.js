const SCRIPTS_SHOWN = 10;

const { tokenizers, groups, baseline, weighted, model, sampleNames, fewestDocuments, verdicts } =
  JSON.parse(byId("data").textContent);

// A sweep names a folder like "preset=gpt2,split.digits=3", which reads better as "gpt2, digits 3".
function brief(name) {
  const settings = name.split(",").map((part) => /^(?:[\w.]+\.)?(\w+)=(.+)$/.exec(part));
  if (settings.includes(null)) return name;
  const needsKey = (key, value) => key !== "vocab_size" && /^(\d|value\d|(true|false|null|all)\b)/.test(value);
  return settings.map(([, key, value]) => (needsKey(key, value) ? `${key} ${value}` : value)).join(", ");
}
const fullNames = tokenizers.map((one) => one.name);
const names = new Set(fullNames.map(brief)).size === fullNames.length ? fullNames.map(brief) : fullNames;
const [first] = tokenizers;
const reference = tokenizers.find((one) => one.name === baseline) ?? first;
const hasBaseline = baseline !== null;
const hasParity = first.total.parity[0] !== null;

const isLossy = (one) => one.total.normalized_round_trip[0] < 1;
const isNormalizing = (one) => one.total.round_trip[0] < one.total.normalized_round_trip[0];
const isEverAbove0 = (key) => tokenizers.some((one) => one.total[key][0] > 0);

// Each is [heading, key, 1 if more is better or -1 if less is].
const METRICS = [
  ...(hasBaseline ? [["Change in tokens", "change", -1]] : []),
  ["Bytes per token", "bytes_per_token", 1],
  ["Characters per token", "characters_per_token", 1],
  ["Fertility", "fertility", -1],
  ["Broken line ends", "broken_line_ends", -1],
  ...[["Unknown", "unknown_rate", -1], ["Byte fallback", "fallback_rate", -1]].filter(([, key]) => isEverAbove0(key)),
  ["Round trip", "round_trip", 1],
  ...(tokenizers.some(isNormalizing) ? [["Normalized round trip", "normalized_round_trip", 1]] : []),
  ...(hasParity ? [["Parity", "parity", -1]] : []),
];
const sum = (key) => first.groups.reduce((total, group) => total + group[key], 0);
const isRate = (key) => /_rate|round_trip|line_ends/.test(key);

function named(one) {
  const index = tokenizers.indexOf(one);
  const key = html("span", { class: "key", style: `background: ${colour(index)}`, "data-number": index + 1 });
  const parts = names[index].split(/(?<=, )/).map((part) => html("span", {}, part));
  return html("span", { class: isLossy(one) ? "name lossy" : "name" }, key, isolated(parts));
}

// Pieces are plain spans, so that the browser orders and joins a sample as it would the text itself.
const JOINING = /[\p{sc=Arabic}\p{sc=Syriac}\p{sc=Nko}\p{sc=Adlam}]/u;
function piece(id, text, ...flags) {
  const classes = ["piece", ...flags, JOINING.test(text) ? "joining" : ""];
  const content = [/^\s/.test(text) ? html("wbr", {}) : "", ...legible(text)];
  return html("span", { class: classes.join(" "), title: `id ${id}` }, content);
}

// A metric comes as [value, margin, text].
function figure([, , text]) {
  const [value, margin] = text.replace("-", "−").split(" ");
  return margin ? [value, " ", html("span", { class: "margin" }, margin)] : [value];
}

// A change that lies inside its interval may be chance, and gets no colour.
const shadeOfChange = ([change, margin]) => (margin !== null && Math.abs(change) > margin ? shade(-change) : "");

function showSummary() {
  const isSmall = (group) => groups.length > 1 && group.documents < fewestDocuments;
  byId("scope").append(
    `${whole(sum("documents"))} documents, ${inBytes(sum("bytes"))}`,
    groups.length > 1 ? `, in ${whole(groups.length)} groups.` : ".",
    weighted ? " Totals are weighted by the mixture." : "",
    ...(hasBaseline ? [" The baseline is ", isolated(names[tokenizers.indexOf(reference)]), "."] : []));

  const total = (key) => (one) => {
    if (key === "change" && one === reference) return "baseline";
    return html("span", { class: key.endsWith("round_trip") && isLossy(one) ? "alarm" : "" }, figure(one.total[key]));
  };
  const worstBy = hasBaseline ? "change" : hasParity ? "parity" : "bytes_per_token";
  function worst(one) {
    const row = groups.findIndex(([name]) => name === one.worst_group);
    return row < 0 ? "–" : [isolated(one.worst_group), " ", ...figure(one.groups[row][worstBy])];
  }
  const columns = METRICS.map(([heading, key]) =>
    [heading, total(key), true, (one) => key === "change" && shadeOfChange(one.total.change)]);
  if (groups.length > 1) columns.splice(1, 0, ["Worst group", worst, true], ["Gini", total("gini"), true]);
  byId("summary").append(table([
    ["Tokenizer", named],
    ["Model", (one) => one.model],
    ["Size", (one) => whole(one.vocabulary.size), true],
    ...columns,
  ], tokenizers));
  byId("notes").append(
    "± is the 95% interval over documents, and ±? means that there are too few of them to tell.",
    " A line end is broken if it lies inside a token, so that a prompt which stops there is cut in an unusual way.",
    groups.length > 1 ? " Gini is 0 if all groups cost the same, and rises as they differ." : "",
    first.groups.some(isSmall) ? ` A group of under ${fewestDocuments} documents is never called the worst.` : "",
    tokenizers.some(isNormalizing) ? " The normalized round trip allows for a tokenizer's own normalizer." : "",
    tokenizers.some(isLossy) ? " † Loses some text in a round trip, which flatters compression." : "");
}

function showGroups() {
  const chosen = menu("metric", METRICS.map(([label, ...metric]) => [label, metric]), draw);
  const rows = [
    { name: "All", share: 1, of: (one) => one.total },
    ...groups.map(([name, share], row) => ({ name, share, of: (one) => one.groups[row], row })),
  ];
  function draw() {
    const [key, direction] = chosen();
    const content = (one) => (row) =>
      figure(row.of(one)[key === "change" && one === reference ? "bytes_per_token" : key]);
    const fill = (one) => (row) => {
      if (key === "change") return shadeOfChange(row.of(one).change);
      const values = tokenizers.map((other) => row.of(other)[key][0]).sort((a, b) => a - b);
      const [value] = row.of(one)[key];
      const usual = hasBaseline ? row.of(reference)[key][0] : values[values.length >> 1];
      if (value === null || usual === null) return "";
      return shade(direction * (isRate(key) ? value - usual : value / usual - 1));
    };
    byId("shading").textContent = key === "change"
      ? "Blue takes fewer tokens than the baseline, and orange more. A change inside its interval has no colour. " +
        "The baseline's column shows its bytes per token."
      : `Blue is better than ${hasBaseline ? "the baseline" : "the row's median"}, and orange is worse.`;
    byId("by-group").replaceChildren(table([
      ["Group", (row) => isolated(row.name)],
      ["Documents", (row) => whole(row === rows[0] ? sum("documents") : row.of(first).documents), true],
      ["Text", (row) => inBytes(row === rows[0] ? sum("bytes") : row.of(first).bytes), true],
      [weighted ? "Weighted share" : "Share", (row) => percent(row.share), true],
      ...tokenizers.map((one) => [named(one), content(one), true, fill(one)]),
    ], groups.length > 1 ? rows : rows.slice(1)));
  }
  draw();
}

// The arithmetic is that of costs.py, repeated here so that the reader can change the model.
function showSizes() {
  const largest = Math.max(...tokenizers.map((one) => one.vocabulary.size));
  const smallest = largest / (tokenizers.length > 3 ? 4 : 16); // Many lines need a closer view.
  const curves = tokenizers.map((one) => one.vocabulary.compression_by_size);
  const shown = curves.map((curve) =>
    curve.filter((point) => point.size >= smallest || point === curve.at(-1)));
  const series = (y) => shown.map((curve) => curve.map((point) => [point.size, y(point)]));
  byId("by-size").append(
    lineChart(series((point) => point.bytes_per_token), names, "Bytes per token against size", decimal));

  function draw() {
    const [width, layers] = ["width", "layers"].map((id) => byId(id).valueAsNumber);
    const [compression] = reference.total.bytes_per_token;
    if (!(width > 0 && layers > 0 && compression)) return;
    const inLayers = 12 * layers * width ** 2;
    const tokens = (point) => compression / point.bytes_per_token;
    const compute = (point) =>
      (tokens(point) * (inLayers + point.size * width)) / (inLayers + reference.vocabulary.size * width) - 1;
    const millions = (count) => `${whole(Number((count / 1e6).toPrecision(3)))} M`;
    const curveOf = (one) => one.vocabulary.compression_by_size;
    const own = (one) => curveOf(one).at(-1);
    const cheapest = (one) => curveOf(one).reduce((a, b) => (compute(b) < compute(a) ? b : a));
    byId("model").textContent = `${millions(inLayers)} parameters in the layers. Changes are from ${names[tokenizers.indexOf(reference)]}.`;
    byId("by-cost").replaceChildren(lineChart(series(compute), names, "Compute against size", signed));
    byId("costs").replaceChildren(table([
      ["Tokenizer", named],
      ["Size", (one) => whole(own(one).size), true],
      ["Tokens", (one) => signed(tokens(own(one)) - 1), true],
      ["Embeddings", (one) => millions(own(one).size * width), true],
      ["Share of parameters", (one) => percent(1 / (1 + inLayers / (own(one).size * width))), true],
      ["Compute", (one) => signed(compute(own(one))), true, (one) => shade(-compute(own(one)))],
      ["Least compute if cut to", (one) => whole(cheapest(one).size), true],
    ], tokenizers.filter(own)));
  }
  for (const id of ["width", "layers"]) {
    byId(id).value = model[id];
    byId(id).addEventListener("input", draw);
  }
  draw();
}

function showContents() {
  const shareOf = (script) => (one) => one.vocabulary.scripts.find((s) => s.script === script)?.share ?? 0;
  const most = (script) => Math.max(...tokenizers.map(shareOf(script)));
  const scripts = [...new Set(tokenizers.flatMap((one) => one.vocabulary.scripts.map((s) => s.script)))];
  const rest = scripts.sort((a, b) => most(b) - most(a)).splice(SCRIPTS_SHOWN);
  const others = (one) => percent(rest.reduce((sum, script) => sum + shareOf(script)(one), 0));
  const rows = [
    ...scripts.map((script) => [script, (one) => percent(shareOf(script)(one))]),
    ...(rest.length ? [["Other scripts", others]] : []),
    ["Unused tokens", (one) => whole(one.vocabulary.unused)],
    ["Unreachable tokens", (one) => whole(one.vocabulary.unreachable)],
    ["Partial UTF-8", (one) => whole(one.vocabulary.partial_utf8)],
    ["Rényi efficiency", (one) => decimal(one.vocabulary.renyi_efficiency)],
  ];
  byId("by-script").append(table([
    ["", ([label]) => label],
    ...tokenizers.map((one) => [named(one), ([, content]) => content(one), true]),
  ], rows));
}

function showSamples() {
  const chosen = menu("sample", sampleNames.map((name, row) => [name, row]), draw);
  function draw() {
    byId("splits").replaceChildren(...tokenizers.flatMap((one) => {
      const ids = one.samples[chosen()];
      const lost = one.groups[chosen()]?.example_loss;
      const loss = lost &&
        ["Round trip: ", isolated(legible(lost.text)), " comes back as ", isolated(legible(lost.decoded))];
      return [
        html("h3", {}, named(one), html("span", { class: "quiet" }, ` ${ids.length} tokens`)),
        html("div", { class: "split", dir: "auto" }, ids.map((id) => piece(id, ...one.pieces[id]))),
        html("div", { class: "quiet" }, loss ?? ""),
      ];
    }));
  }
  draw();
}

showSummary();
showGroups();
showSizes();
showContents();
showSamples();

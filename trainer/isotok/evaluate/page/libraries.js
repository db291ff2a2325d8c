// Which inference libraries run each tokenizer, and what would make the others run it.

const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));

function showLibraries() {
  const of = (one) => verdicts[tokenizers.indexOf(one)];
  const answer = ({ runs, reason }) => (runs ? (reason ? "mostly" : "yes") : "no");
  byId("libraries").append(table([
    ["Tokenizer", named],
    ...of(first).map(({ library }, column) =>
      [library, (one) => answer(of(one)[column]), false, (one) => of(one)[column].runs && "var(--even)"]),
  ], tokenizers));

  // Tokenizers that get the same explanation share a row.
  const rows = new Map();
  of(first).forEach((_, column) => {
    for (const one of tokenizers.filter((each) => of(each)[column].reason)) {
      const key = JSON.stringify(of(one)[column]);
      if (!rows.has(key)) rows.set(key, { ...of(one)[column], holders: [] });
      rows.get(key).holders.push(one);
    }
  });
  const isAll = ({ holders }) => holders.length > 1 && holders.length === tokenizers.length;
  byId("refusals").append(table([
    ["Library", (row) => row.library],
    ["Tokenizers", (row) => (isAll(row) ? "All" : row.holders.map(named))],
    ["Why", (row) => withCode(row.reason.replace(/^(it|with) /, (word) => word[0].toUpperCase() + word.slice(1)))],
    ["Nearest config", (row) => withCode(row.nearest ?? "")],
  ], [...rows.values()]));
}

showLibraries();

const ROWS_AT_ONCE = 100;

// The tokens of a listing, which listing.py writes as gzipped JSON columns in base64.
async function unpacked(listing) {
  const packed = new Blob([Uint8Array.from(atob(listing), (character) => character.charCodeAt(0))]);
  const stream = packed.stream().pipeThrough(new DecompressionStream("gzip"));
  const { ids, tokens, texts, bytes, uses, scripts, flags } = await new Response(stream).json();
  return ids.map((id, row) => ({
    id, token: tokens[row], text: texts[row], bytes: bytes[row], uses: uses[row],
    script: scripts[row], flags: flags[row],
  }));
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

  async function search() {
    const one = tokenizer();
    const entries = await (one.entries ??= unpacked(one.listing));
    if (one !== tokenizer()) return;
    const left = one.vocabulary.size - entries.length;
    byId("left-out").textContent =
      left ? `To keep the page small, the ${whole(left)} least used tokens are not listed.` : "";
    const query = byId("search").value;
    const lower = query.toLowerCase();
    const exact = (entry) => entry.text === query || entry.token === query || `${entry.id}` === query;
    const matches = (entry) =>
      exact(entry) || entry.text.toLowerCase().includes(lower) || entry.token.includes(query);
    const [isOfKind, compare] = [kind(), order()];
    found = entries.filter((entry) => isOfKind(entry) && matches(entry));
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
      ["Text", (entry) => isolated(piece(entry.id, entry.text, ...entry.flags))],
      ["Spelling", (entry) => isolated(legible(entry.token))],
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

showVocabulary();

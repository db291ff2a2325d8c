// Each row is [label, one value for each name].
function barChart(rows, names, format) {
  const highest = rows.reduce((top, [, values]) => Math.max(top, ...values), 0) || 1;
  const bar = (value, index) =>
    html("div", { class: "bar", title: names[index] },
      html("i", { style: `width: ${(85 * value) / highest}%; background: ${colour(index)}` }),
      format(value));
  return html("div", { class: "bars" },
    rows.flatMap(([label, values]) => [html("span", {}, label), html("div", {}, values.map(bar))]));
}

// Each series is a list of [x, y]. The x axis is logarithmic.
function lineChart(series, names) {
  const [width, height, left, right, top, bottom] = [520, 210, 30, 24, 8, 24];
  const points = series.flat();
  if (!points.length) return "No text gave a token.";
  const low = Math.floor(Math.log2(Math.min(...points.map(([x]) => x))));
  const high = Math.max(low + 1, Math.ceil(Math.log2(Math.max(...points.map(([x]) => x)))));
  const highest = Math.max(...points.map(([, y]) => y));
  const step = Math.ceil(highest / 6);
  const ceiling = Math.ceil(highest / step) * step;
  const across = (x) => left + ((Math.log2(x) - low) / (high - low)) * (width - left - right);
  const up = (y) => height - bottom - (y / ceiling) * (height - top - bottom);

  const marks = [];
  for (let y = 0; y <= ceiling; y += step) {
    marks.push(svg("line", { x1: left, x2: width - right, y1: up(y), y2: up(y) }));
    marks.push(svg("text", { x: left - 8, y: up(y) + 4, "text-anchor": "end" }, y));
  }
  for (let power = low; power <= high; power += Math.ceil((high - low) / 8)) {
    const place = { x: across(2 ** power), y: height - 6, "text-anchor": "middle" };
    marks.push(svg("text", place, whole(2 ** power)));
  }
  series.forEach((line, index) => {
    const path = line.map(([x, y]) => `${across(x)},${up(y)}`).join(" ");
    marks.push(svg("polyline", { points: path, fill: "none", stroke: colour(index) }));
    for (const [x, y] of line) {
      const tip = svg("title", {}, `${names[index]}: ${decimal(y)} at ${whole(x)} tokens`);
      marks.push(svg("circle", { cx: across(x), cy: up(y), r: 2.5, fill: colour(index) }, tip));
    }
  });
  const label = "Bytes per token against the size of the vocabulary";
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, marks);
}

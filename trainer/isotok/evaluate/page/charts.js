const LABEL_HEIGHT = 17;
const LONGEST_LABEL = 22;

// About five round values that span the range.
function ticks(low, high) {
  const rough = (high - low || Math.abs(high) || 1) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length: count }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

// Heights as near to the wanted ones as can be, with no two labels overlapping.
function spreadOut(wanted, bottom) {
  const order = [...wanted.keys()].sort((a, b) => wanted[a] - wanted[b]);
  const placed = [...wanted];
  let edge = -Infinity;
  for (const index of order) edge = placed[index] = Math.max(placed[index], edge + LABEL_HEIGHT);
  edge = bottom + LABEL_HEIGHT;
  for (const index of order.reverse()) edge = placed[index] = Math.min(placed[index], edge - LABEL_HEIGHT);
  return placed;
}

// Each series is a list of [size, y], and is named at its end. Sizes are on a logarithmic axis.
function lineChart(series, names, label, format) {
  const [width, left, right, top, bottom] = [600, 52, 175, 10, 24];
  const height = Math.max(280, top + bottom + LABEL_HEIGHT * series.length);
  const points = series.flat();
  if (!points.length) return "No text gave a token.";
  const [xs, ys] = [points.map(([x]) => Math.log2(x)), points.map(([, y]) => y)];
  const low = Math.floor(Math.min(...xs));
  const high = Math.max(low + 1, ...xs);
  const levels = ticks(Math.min(...ys), Math.max(...ys));
  const across = (x) => left + ((Math.log2(x) - low) / (high - low)) * (width - left - right);
  const up = (y) =>
    height - bottom - ((y - levels[0]) / (levels.at(-1) - levels[0])) * (height - top - bottom);

  const marks = levels.flatMap((y) => [
    svg("line", { x1: left, x2: width - right, y1: up(y), y2: up(y) }),
    svg("text", { x: left - 8, y: up(y) + 4, "text-anchor": "end" }, format(y)),
  ]);
  for (let power = low; power <= high; power++) {
    const place = { x: across(2 ** power), y: height - 6, "text-anchor": "middle" };
    marks.push(svg("text", place, whole(2 ** power)));
  }
  const ends = spreadOut(series.map((line) => (line.length ? up(line.at(-1)[1]) : height)), height - bottom);
  series.forEach((line, index) => {
    if (!line.length) return;
    const [stroke, name, x, y] = [colour(index), names[index], width - right + 28, ends[index]];
    const path = line.map(([size, value]) => `${across(size)},${up(value)}`);
    const leader = { points: `${path.at(-1)} ${x - 20},${up(line.at(-1)[1])} ${x - 8},${y}` };
    const dots = line.map(([size, value], point) =>
      svg("circle", { class: "point", cx: across(size), cy: up(value), r: point + 1 < line.length ? 2 : 4, fill: stroke },
        svg("title", {}, `${name}: ${format(value)} at ${whole(size)} tokens`)));
    marks.push(svg("g", { class: "series" },
      svg("polyline", { points: path.join(" "), fill: "none", stroke, "stroke-width": 1.5 }),
      svg("polyline", { ...leader, fill: "none", stroke, "stroke-dasharray": "1 3" }),
      dots,
      svg("circle", { cx: x, cy: y, r: 8, fill: stroke }),
      svg("text", { class: "badge", x, y: y + 3.5 }, `${index + 1}`),
      svg("text", { class: "label", x: x + 12, y: y + 4 },
        name.length > LONGEST_LABEL ? `…${name.slice(1 - LONGEST_LABEL)}` : name)));
  });
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, marks);
}

// Blue for a gain and orange for a loss, at full strength from a quarter on.
function shade(gain) {
  const strength = Math.round(75 * Math.sqrt(Math.min(Math.abs(gain) / 0.25, 1)));
  return strength ? `color-mix(in srgb, var(--${gain > 0 ? "better" : "worse"}) ${strength}%, transparent)` : "";
}

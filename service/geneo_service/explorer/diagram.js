// Two persistence diagrams and the matching between them.

import { h, short } from "./dom.js";
import { extent } from "./draw.js";

const MOST_PAIRS = 1500;

export function diagramPlot({ diagrams, matching }) {
  const [first, second] = diagrams.map((bars) => bars.map((bar) => bar.map(Number)));
  const foot = ([birth, death]) => [(birth + death) / 2, (birth + death) / 2];
  const gap = (a, b) => Math.max(...a.map((value, axis) => (value === b[axis] ? 0 : Math.abs(value - b[axis]))));
  const pairs = matching
    .map(([i, j]) => ({ i, j, a: first[i] ?? foot(second[j]), b: second[j] ?? foot(first[i]) }))
    .map((pair) => ({ ...pair, cost: gap(pair.a, pair.b) }))
    .sort((p, q) => q.cost - p.cost);

  let [low, high] = pairs.length ? extent([first, second].flat(2).filter(Number.isFinite)) : [0, 1];
  if (low === high) [low, high] = [low - 0.5, high + 0.5];
  const along = (value) => (250 * (value - low)) / (high - low);
  const at = ([birth, death]) => [62 + along(birth), death === Infinity ? 12 : 286 - along(death)];
  const line = ([x1, y1], [x2, y2], style) => h("line", { x1, y1, x2, y2, class: style });
  const label = (x, y, text, anchor) => h("text", { x, y, "text-anchor": anchor }, text);
  const dot = ([cx, cy], style, r) => h("circle", { cx, cy, r, class: style });

  const shown = pairs.slice(0, MOST_PAIRS);
  const plot = h(
    "svg", { viewBox: "0 0 330 316", role: "img", "aria-label": "The two diagrams and their optimal matching" },
    h("path", { d: "M52 4V296H322", class: "axis" }), line([52, 296], [322, 26], "axis"), line([52, 12], [322, 12], "lasting"),
    label(47, 16, "∞", "end"), label(47, 40, short(high), "end"), label(47, 165, "death", "end"), label(47, 290, short(low), "end"),
    label(62, 310, short(low), "middle"), label(187, 310, "birth", "middle"), label(326, 310, short(high), "end"),
    shown.map(({ a, b }, rank) => line(at(a), at(b), rank ? "link" : "link longest")),
    shown.map(({ i, a }) => (i === null ? null : dot(at(a), "first", 3.2))),
    shown.map(({ j, b }) => (j === null ? null : dot(at(b), "second", 4.6))),
  );
  const cut = pairs.length > shown.length ? ` Only the ${MOST_PAIRS} longest of ${pairs.length} pairs are drawn.` : "";
  return [plot, cut];
}

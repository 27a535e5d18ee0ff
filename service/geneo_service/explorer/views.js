// The cards of the page.

import { curl } from "./api.js";
import { diagramPlot } from "./diagram.js";
import { h, short } from "./dom.js";
import { extent, figure, pixels } from "./draw.js";

const card = (title, style, ...content) => h("section", { class: style }, h("h2", {}, title), ...content);
const note = (...content) => h("p", { class: "note" }, ...content);
const symbol = (letter, index) => h("span", {}, letter, h("sub", {}, index));

// Where an operator's output lives.
function codomain(operator, domain) {
  if (operator.type === "chain") return operator.operators.reduce((at, step) => codomain(step, at), domain);
  if (operator.type === "combination") return codomain(operator.operators[0], domain);
  return operator.target?.complex ? { complex: operator.target.complex } : domain;
}

function title(operator, index) {
  const detail = typeof operator.reduce === "string" ? ` (${operator.reduce})` : "";
  return `Operator ${index}: ${operator.type}${detail}`;
}

export function chainCard({ sup, family, match, natural }, request) {
  const term = (name, text, value) =>
    h("div", {}, name, h("strong", {}, text), h("meter", { max: sup.distance || 1, value }));
  const exact = natural.distance !== null;
  const chain = h(
    "div", { class: "chain" },
    term(symbol("D", "match"), short(match.distance), match.distance), h("span", {}, "≤"),
    term(symbol("d", "G"), exact ? short(natural.distance) : `${short(natural.lower)} to ${short(natural.upper)}`, natural.upper),
    h("span", {}, "≤"), term("sup", short(sup.distance), sup.distance),
  );
  const bounds = exact ? "" : " The group is too large to search whole, so only bounds are known for the natural distance.";
  const outputs = note("The outputs differ by at most ", symbol("D", "F,Φ"), ` = ${short(family.distance)}.${bounds}`);
  return card("Distances", "wide", chain, outputs, curl("compare", request));
}

export function matchingCard({ match }, request, names) {
  const [plot, cut] = diagramPlot(match);
  const legend = note(
    h("span", { class: "first" }, `● ${names[0]}`), " and ", h("span", { class: "second" }, `○ ${names[1]}`),
    `. ${title(request.operators[match.operator], match.operator)}, degree ${match.degree}. The red pair sets the distance.${cut}`,
  );
  return card("Diagrams and optimal matching", "", plot, legend, curl("compare", request));
}

export function alignmentCard({ natural }, request, names, domain) {
  const [first, second] = request.functions, scale = extent(first, second);
  const moved = natural.element.map((vertex) => second[vertex]), gaps = first.map((value, v) => Math.abs(value - moved[v]));
  const figures = h(
    "div", { class: "figures square" },
    figure(first, domain, scale, names[0]), figure(second, domain, scale, names[1]),
    figure(gaps, domain, [0, natural.upper || 1], `what is left: up to ${short(natural.upper)}`),
    figure(moved, domain, scale, "the second, aligned"),
  );
  return card(natural.distance === null ? "Best alignment found" : "Best alignment", "", figures, curl("compare", request));
}

export function outputsCard({ results }, indices, decisive, request, names, domain) {
  const panels = results.map((outputs, k) => {
    const operator = request.operators[k], scale = extent(...outputs), decides = indices[k] === decisive;
    const figures = outputs.map((values, i) => figure(values, codomain(operator, domain), scale, names[i]));
    const range = note(`From ${short(scale[0])} (dark) to ${short(scale[1])}.${decides ? " It tells them apart most." : ""}`);
    return h("div", { class: decides ? "decides" : "" }, h("h3", {}, title(operator, indices[k])), h("div", { class: "figures" }, figures), range);
  });
  return card("What each operator sees", "wide", h("div", { class: "outputs" }, panels), curl("operators/apply", request));
}

export function heatMapCard({ distances }, request, names, onPick) {
  const count = distances.length, values = distances.flat(), scale = extent(values);
  const canvas = pixels(values, count, count, scale);
  const readout = note(`From 0 (dark) to ${short(scale[1])}. Click a cell to compare that pair.`);
  const pickers = ["Row", "Column"].map((label, start) => {
    const options = names.map((name, i) => h("option", { value: i, ...(i === start && { selected: "" }) }, name));
    return h("select", { "aria-label": label, change: () => pick() }, options);
  });
  const pick = () => onPick(pickers.map((picker) => Number(picker.value)));
  const cell = ({ offsetX, offsetY }) =>
    [offsetY, offsetX].map((offset) => Math.max(0, Math.min(count - 1, Math.floor((count * offset) / canvas.clientWidth))));
  canvas.classList.add("heat");
  canvas.addEventListener("mousemove", (event) => {
    const [i, j] = cell(event);
    readout.textContent = `${short(distances[i][j])} between ${names[i]} and ${names[j]}`;
  });
  canvas.addEventListener("click", (event) => {
    cell(event).forEach((index, k) => (pickers[k].value = index));
    pick();
  });
  const heading = h("span", {}, symbol("D", "match"), ` between ${count} functions`);
  return card(heading, "", canvas, readout, h("div", { class: "pickers" }, pickers), curl("distances/match", request));
}

export function problemCard({ code, detail, pointer, counterexample }, request, domain) {
  const parts = [h("p", {}, detail), pointer ? note(`At ${pointer}`) : null];
  if (counterexample) {
    const { function: first, element, other, outputs } = counterexample;
    const operator = request.operators[Number(pointer.split("/")[2])];
    const inputs = element ? [element.map((vertex) => first[vertex]), first] : other ? [first, other] : [first];
    const captions = element ? ["φ∘g", "φ", "F(φ∘g)", "F(φ)∘T(g)"] : other ? ["φ", "ψ", "F(φ)", "F(ψ)"] : ["φ", "F(φ)"];
    const apart = ([a, b]) => short(extent(a.map((value, v) => Math.abs(value - b[v])))[1]);
    const verdict = element ? `the last two should be equal, but are ${apart(outputs)} apart.`
      : other ? `the inputs are ${apart(inputs)} apart, but the outputs ${apart(outputs)}.` : "this output leaves the bounds.";
    const figures = [
      ...inputs.map((values, i) => figure(values, domain, extent(...inputs), captions[i])),
      ...outputs.map((values, i) => figure(values, codomain(operator, domain), extent(...outputs), captions[inputs.length + i])),
    ];
    const replay = { ...request, operators: [operator], functions: inputs, check: false };
    parts.push(h("h3", {}, `Counterexample: ${verdict}`), h("div", { class: "figures four" }, figures), curl("operators/apply", replay));
  }
  return card(code ? `Refused: ${code.replaceAll("_", " ")}` : "That did not work", "", ...parts);
}

// The page's state and its controls.

import { Refusal, compute, importFile } from "./api.js";
import { $, h } from "./dom.js";
import { EXAMPLES, OPERATORS } from "./examples.js";
import { alignmentCard, chainCard, heatMapCard, matchingCard, outputsCard, problemCard } from "./views.js";

const GROUPS = { grid: ["trivial", "translations", "rotations", "isometries"], simplicial: ["trivial", "automorphisms"] };
const MOST_OUTPUTS = 32;

let data = null; // The complex, functions and names in use, and a mesh's points.
let dropped = []; // Files still to be read.
let lastDropped = [];
let request = null;
let running = new AbortController();

// Runs one job at a time, and shows its progress or its refusal.
async function job(work) {
  running.abort();
  const { signal } = (running = new AbortController());
  const progress = ({ stage, done, total }) => {
    $("stage").textContent = stage;
    Object.assign($("progress"), { max: total, value: done });
  };
  $("status").hidden = false;
  $("problem").replaceChildren();
  try {
    await work((path, body) => compute(path, body, signal, progress), signal, progress);
  } catch (error) {
    if (signal.aborted) return;
    const problem = error instanceof Refusal ? error.problem : { detail: error.message };
    if (problem.code === "unauthorized") $("key-row").hidden = false;
    for (const id of ["matrix", "pair"]) $(id).replaceChildren();
    $("problem").replaceChildren(problemCard(problem, request, data));
  }
  if (!signal.aborted) $("status").hidden = true;
}

function readOperators() {
  try {
    const parsed = JSON.parse($("operators").value);
    return [parsed.operators ?? parsed].flat();
  } catch (error) {
    throw new Error(`The operators are not JSON: ${error.message}`);
  }
}

function showOperators(operators) {
  const spaced = (operator) => JSON.stringify(operator).replaceAll(',"', ', "');
  $("operators").value = `[${operators.map(spaced).join(",\n\n")}]`;
}

function space() {
  const complex = data.complex.type === "grid" ? { ...data.complex, periodic: $("periodic").checked } : data.complex;
  return { complex, group: { type: $("group").value } };
}

function use(chosen, description) {
  data = chosen;
  const groups = GROUPS[data.complex.type] ?? GROUPS.grid;
  $("group").replaceChildren(...groups.map((name) => h("option", {}, name)));
  $("group").value = data.group;
  $("periodic").parentElement.hidden = data.complex.type !== "grid";
  $("source").textContent = description;
  showOperators(data.operators);
}

async function readFiles(signal, progress) {
  const imports = [];
  for (const file of dropped) {
    progress({ stage: "reading files", done: imports.length, total: dropped.length });
    const query = new URLSearchParams($("options").value);
    if (file.name.includes(".") && !query.has("format")) query.set("format", file.name.split(".").at(-1));
    if ($("single").checked) query.set("layout", "single");
    const found = await importFile(file, query, signal).catch((error) => {
      throw error instanceof Refusal ? new Refusal({ ...error.problem, detail: `${file.name}: ${error.message}` }) : error;
    });
    if (imports.length && JSON.stringify(found.complex) !== JSON.stringify(imports[0].complex)) {
      throw new Error(`${file.name} (${found.read_as}) lies on another complex than ${dropped[0].name} (${imports[0].read_as}).`);
    }
    const part = (i) => (found.functions.length > 1 ? `: ${found.names?.[i] ?? found.labels?.[i] ?? i}` : "");
    imports.push({ ...found, captions: found.functions.map((_, i) => file.name + part(i)) });
  }
  const [{ complex, functions, names, read_as }] = imports, grid = complex.type === "grid";
  const axes = ["x", "y", "z"].map((name) => functions[names?.indexOf(name)]);
  const alike = data.complex.type === complex.type && data.complex.shape?.length === complex.shape?.length;
  const usual = ["Identity", grid ? "Gaussian blur (grids)" : "Diffusion", "Dilation"].map((name) => OPERATORS[name]);
  use({
    complex,
    functions: imports.flatMap((found) => found.functions),
    names: imports.flatMap((found) => found.captions),
    points: axes.every(Boolean) ? axes[0].map((_, v) => axes.map((axis) => axis[v])) : null,
    group: alike ? $("group").value : grid ? "isometries" : "trivial",
    operators: alike ? readOperators() : usual,
  }, `${dropped[0].name}${dropped.length > 1 ? ` and ${dropped.length - 1} more` : ""}: ${read_as}`);
  dropped = [];
}

async function showPair(call, base, pair) {
  const names = pair.map((i) => data.names[i]);
  const both = (request = { ...base, functions: pair.map((i) => data.functions[i]) });
  const found = await call("compare", both);
  const indices = [...both.operators.keys()].filter((i) => i < MOST_OUTPUTS || i === found.match.operator);
  const shown = { ...both, operators: indices.map((i) => both.operators[i]) };
  const outputs = await call("operators/apply", shown);
  $("pair").replaceChildren(
    chainCard(found, both), matchingCard(found, both, names), alignmentCard(found, both, names, data),
    outputsCard(outputs, indices, found.match.operator, shown, names, data),
  );
}

function run() {
  return job(async (call, signal, progress) => {
    if (dropped.length) await readFiles(signal, progress);
    if (data.functions.length < 2) throw new Error("That is one function. Drop two or more files at once.");
    const all = (request = { ...space(), operators: readOperators(), functions: data.functions });
    const pick = (pair) => job((again) => showPair(again, all, pair));
    const cards = all.functions.length > 2 ? [heatMapCard(await call("distances/match", all), all, data.names, pick)] : [];
    $("matrix").replaceChildren(...cards);
    await showPair(call, all, [0, 1]);
  });
}

function openExample(name) {
  dropped = lastDropped = [];
  $("periodic").checked = false;
  use(EXAMPLES[name](), `Example: ${name.toLowerCase()}`);
  run();
}

function openFiles(files) {
  dropped = lastDropped = [...files];
  run();
}

function addOperators(name) {
  job(async (call) => {
    const random = async () => (await call("operators/sample", { ...space(), count: 4, seed: Date.now() })).operators;
    showOperators([...readOperators(), ...(name in OPERATORS ? [OPERATORS[name]] : await random())]);
    run();
  });
}

for (const name of Object.keys(EXAMPLES)) $("examples").append(h("button", { type: "button", click: () => openExample(name) }, name));
$("add").append(...["Add an operator…", ...Object.keys(OPERATORS), "Four random ones"].map((name) => h("option", {}, name)));
$("add").addEventListener("change", ({ target }) => {
  addOperators(target.value);
  target.selectedIndex = 0;
});
$("files").addEventListener("change", ({ target }) => {
  openFiles(target.files);
  target.value = "";
});
for (const id of ["group", "periodic"]) $(id).addEventListener("change", run);
for (const id of ["single", "options"]) $(id).addEventListener("change", () => openFiles(lastDropped));
$("controls").addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") openFiles(event.dataTransfer.files);
  });
}
openExample("Images");

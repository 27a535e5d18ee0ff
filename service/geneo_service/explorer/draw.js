// Pictures of functions on each kind of complex.

import { h } from "./dom.js";

const SIDE = 360;
const SHADES = [[20, 24, 70], [44, 84, 150], [32, 150, 150], [130, 205, 100], [253, 235, 110]];

export function extent(...lists) {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) for (const value of list) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

const share = (value, [low, high]) => (high > low ? (value - low) / (high - low) : 0.5);

function shade(value, scale) {
  const place = Math.min(Math.max(share(value, scale), 0), 1) * (SHADES.length - 1);
  const step = Math.min(Math.floor(place), SHADES.length - 2);
  return SHADES[step].map((channel, i) => Math.round(channel + (SHADES[step + 1][i] - channel) * (place - step)));
}

export function pixels(values, height, width, scale) {
  const canvas = h("canvas", { width, height, class: "pixels" }), image = new ImageData(width, height);
  for (let i = 0; i < width * height; i++) image.data.set([...shade(values[i], scale), 255], 4 * i);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function blank(paint) {
  const canvas = h("canvas", { width: SIDE, height: SIDE }), pen = canvas.getContext("2d");
  pen.fillStyle = "#f4f6f9";
  pen.fillRect(0, 0, SIDE, SIDE);
  pen.lineJoin = "round";
  paint(pen);
  return canvas;
}

function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

function curve(values, scale) {
  const x = (i) => 12 + (SIDE - 24) * share(i, [0, values.length - 1]);
  return blank((pen) => {
    trace(pen, values.map((value, i) => [x(i), SIDE - 12 - (SIDE - 24) * share(value, scale)]));
    Object.assign(pen, { strokeStyle: "#2456c5", lineWidth: 3 }).stroke();
  });
}

// Vertices on a circle, for a cycle or a small complex without coordinates.
function network(values, simplices, scale) {
  const turn = (2 * Math.PI) / values.length, radius = Math.max(3, Math.min(44, 300 / values.length));
  const at = (v) => [Math.sin(v * turn), -Math.cos(v * turn)].map((c) => SIDE / 2 + (SIDE / 2 - radius - 8) * c);
  return blank((pen) => {
    Object.assign(pen, { strokeStyle: "#aab4c3", lineWidth: 2, font: "600 28px system-ui" });
    Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
    for (const simplex of simplices) {
      trace(pen, [...simplex, simplex[0]].map(at));
      pen.stroke();
    }
    values.forEach((value, v) => {
      pen.beginPath();
      pen.arc(...at(v), radius, 0, 2 * Math.PI);
      Object.assign(pen, { fillStyle: `rgb(${shade(value, scale)})` }).fill();
      pen.fillStyle = share(value, scale) > 0.6 ? "#1c2430" : "#fff";
      if (radius > 32) pen.fillText(Number(value.toPrecision(3)), ...at(v), 2 * radius - 8);
    });
  });
}

// Triangles from back to front, seen from above at an angle.
function surface(values, simplices, points, scale) {
  const view = points.map(([x, y, z]) => [x, -0.64 * y - 0.77 * z, 0.64 * z - 0.77 * y]);
  const boxes = [0, 1].map((axis) => extent(view.map((point) => point[axis])));
  const zoom = (SIDE - 20) / Math.max(...boxes.map(([low, high]) => high - low));
  const at = (v) => boxes.map(([low, high], axis) => SIDE / 2 + zoom * (view[v][axis] - (low + high) / 2));
  const mean = (simplex, of) => simplex.reduce((sum, v) => sum + of(v), 0) / simplex.length;
  const faces = simplices.map((simplex) => [mean(simplex, (v) => view[v][2]), simplex]).sort((a, b) => a[0] - b[0]);
  return blank((pen) => {
    for (const [, simplex] of faces) {
      trace(pen, simplex.map(at));
      pen.fillStyle = pen.strokeStyle = `rgb(${shade(mean(simplex, (v) => values[v]), scale)})`;
      pen.fill();
      pen.stroke();
    }
  });
}

function picture(values, { complex, points }, scale) {
  const few = values.length <= 200;
  if (complex.type === "cycle" && few) return network(values, values.map((_, v) => [v, (v + 1) % values.length]), scale);
  if (complex.type === "simplicial" && points && complex.simplices.length) return surface(values, complex.simplices, points, scale);
  if (complex.type === "simplicial" && few) return network(values, complex.simplices, scale);
  const axes = (complex.shape ?? []).filter((length) => length > 1);
  if (axes.length < 2) return curve(values, scale);
  const [height, width] = axes.slice(-2), middle = axes.length === 3 ? (axes[0] >> 1) * height * width : 0;
  return pixels(values.slice(middle, middle + height * width), height, width, scale);
}

// A volume is shown by its middle slice.
export function figure(values, domain, scale, caption) {
  const canvas = picture(values, domain, scale);
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", caption);
  return h("figure", {}, canvas, h("figcaption", {}, caption));
}

// Elements are built from nodes and strings, never from markup, so users' text stays text.

const SVG_TAGS = new Set(["svg", "line", "circle", "text", "path"]);

export function h(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child !== null && child !== undefined) element.append(child);
  return element;
}

export const $ = (id) => document.getElementById(id);

export const short = (value) => String(Number(Number(value).toPrecision(4)));

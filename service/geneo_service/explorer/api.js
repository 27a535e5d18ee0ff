// Calls to the public API, and the same calls as curl commands.

import { $, h } from "./dom.js";

const LONGEST_INLINE_BODY = 4000;

export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

async function send(path, body, headers, signal) {
  const key = $("key").value.trim();
  if (key) headers.Authorization = `Bearer ${key}`;
  const response = await fetch(`v1/${path}`, { method: "POST", body, headers, signal });
  if (response.ok) return response;
  const json = response.headers.get("Content-Type")?.includes("json");
  throw new Refusal(json ? await response.json() : { detail: `The server answered ${response.status}.` });
}

export async function importFile(file, query, signal) {
  return (await send(`import?${query}`, file, {}, signal)).json();
}

// Posts a request, reports its progress events, and returns its result.
export async function compute(path, request, signal, onProgress) {
  const headers = { "Content-Type": "application/json", Accept: "text/event-stream" };
  const response = await send(path, JSON.stringify(request), headers, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let line = "", event = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const pieces = chunk.value.split("\n");
    for (const piece of pieces.slice(0, -1)) {
      line += piece;
      if (line.startsWith("event: ")) event = line.slice(7);
      if (line.startsWith("data: ")) {
        const data = JSON.parse(line.slice(6));
        if (event === "result") return data;
        if (event === "error") throw new Refusal(data);
        onProgress(data);
      }
      line = "";
    }
    line += pieces.at(-1);
  }
  throw new Refusal({ detail: "The connection closed before the answer came." });
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function curl(path, request) {
  const body = JSON.stringify(request), inline = body.length <= LONGEST_INLINE_BODY;
  const key = $("key").value ? ' -H "Authorization: Bearer $GENEO_API_KEY"' : "";
  const url = new URL(`v1/${path}`, location.href).href;
  const command = `curl ${quoted(url)}${key} --json ${inline ? quoted(body) : "@request.json"}`;
  const download = () => {
    const href = URL.createObjectURL(new Blob([body], { type: "application/json" }));
    h("a", { href, download: "request.json" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  const button = inline ? null : h("button", { type: "button", click: download }, "Download request.json");
  return h("details", { class: "curl" }, h("summary", {}, "curl command"), h("pre", {}, command), button);
}

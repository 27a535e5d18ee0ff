// The main job from TypeScript, through a client generated from /openapi.json:
//   npm install && npx openapi-typescript URL/openapi.json --default-non-nullable false -o api.ts
//   npx tsc && node main.js URL digits.bin
// digits.bin holds 28 × 28 images, one byte per pixel.
import { readFileSync } from "node:fs";
import createClient from "openapi-fetch";
import type { components, paths } from "./api.js";

type Schemas = components["schemas"];

const [baseUrl = "http://127.0.0.1:8000", file = "digits.bin"] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl });
const complex: Schemas["Complex"] = { type: "grid", shape: [28, 28] };
const group: Schemas["Group"] = { type: "isometries" };

const sampled = await client.POST("/v1/operators/sample", { body: { complex, group, count: 32, kinds: ["radial"] } });
if (sampled.error) throw new Error(sampled.error.detail);
if (typeof sampled.data === "string") throw new Error("Progress events were not asked for.");

const pixels = readFileSync(file);
const functions: Schemas["PackedArray"] = {
  dtype: "uint8",
  shape: [pixels.length / 784, 28, 28],
  base64: pixels.toString("base64"),
};
const body: Schemas["MatchRequest"] = { complex, group, operators: sampled.data.operators, functions, degrees: [0, 1] };
const { data, error } = await client.POST("/v1/distances/match", { body });
if (error) throw new Error(error.detail);
console.log(JSON.stringify(data));

// The page that the real program writes, in a headless browser. REPAIR names the program, and BROWSER
// Chromium or Firefox.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

import puppeteer from "puppeteer-core";

const ITEM = { type: "object", properties: { name: { type: "string", minLength: 1 }, price: { type: "number" } } };
const HOME = { type: ["object", "null"], properties: { city: { type: "string" }, zip: { type: ["string", "null"] } } };
const SCHEMA = {
  type: "object",
  properties: {
    customer: { type: "string" },
    day: { type: "string", format: "date" },
    meal: { enum: ["lunch", "dinner"] },
    home: { ...HOME, required: ["city", "zip"] },
    items: { type: "array", minItems: 1, items: { ...ITEM, required: ["name", "price"] } },
    total: { type: "number", maximum: 99999 },
  },
  required: ["customer", "day", "meal", "home", "items", "total"],
  "x-warn": ["total == sum(items[].price)"],
};
export const TEXT = `😀 王伟 from Oslo, for Lunch on 4 March 2025
Green tea 2,500.00
Plum cake 10,000.00
Fish pie 20,000.00
Total 32,500.00`;
export const VALUE = {
  customer: "王伟",
  day: "2025-03-04",
  meal: "lunch",
  home: { city: "Oslo", zip: null },
  items: [
    { name: "Green tea", price: 2500 },
    { name: "Plum cake", price: 10000 },
    { name: "Fish pie", price: 20000 },
  ],
  total: 32500,
};

/** The model's answer to each text, by a word in that text. */
const answers = new Map();
const model = createServer(async (request, response) => {
  const asked = JSON.stringify((await json(request)).messages[1]);
  const content = JSON.stringify(answers.get(/Ref\d+/.exec(asked)?.[0] ?? "Ref0") ?? "nothing");
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] }));
});
await once(model.listen(0, "127.0.0.1"), "listening");
export const folder = await mkdtemp(join(tmpdir(), "review-"));
await writeFile(join(folder, "schema.json"), JSON.stringify(SCHEMA));
const isFirefox = /firefox/i.test(process.env.BROWSER);
const browser = await puppeteer.launch({
  browser: isFirefox ? "firefox" : "chrome",
  executablePath: process.env.BROWSER,
  args: isFirefox ? [] : ["--no-sandbox"],
});
const faults = [];

after(async () => {
  await browser.close();
  model.close();
  await rm(folder, { recursive: true });
  assert.deepEqual(faults, []);
});

export async function repair(words) {
  const env = { OPENAI_BASE_URL: `http://127.0.0.1:${model.address().port}/v1`, OPENAI_MODEL: "m", PATH: "" };
  const run = promisify(execFile)(process.env.REPAIR, words.split(" "), { cwd: folder, env, maxBuffer: 1e8 });
  return run.catch((error) => (error.code === 1 ? error : Promise.reject(error)));
}

/** Shows a page of the folder, in a browser with no stored work unless `beside` is a page to share it with. */
export async function show(name, beside) {
  const page = await (beside?.browserContext() ?? (await browser.createBrowserContext())).newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  await page.setViewport({ width: 1280, height: 800 });
  await page.goto(pathToFileURL(join(folder, name)).href);
  return page;
}

/** Each value is the model's answer to one document, which has `text` and a reference of its own. */
export async function extract(values, { text = TEXT, flags = "--review page.html", input = "in.jsonl" } = {}) {
  values.forEach((value, id) => answers.set(`Ref${id}`, value));
  const rows = values.map((_, id) => JSON.stringify({ id, text: `Ref${id}\n${text}` }));
  await writeFile(join(folder, "in.jsonl"), rows.join("\n"));
  await repair(`extract --schema schema.json --max-attempts 1 ${flags} ${input}`);
}

export async function open(values, options) {
  await extract(values, options);
  return show("page.html");
}

export async function press(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

export const choose = (page, name) => page.click(`[data-name="${name}"]`);
export const textsOf = (page, selector) => page.$$eval(selector, (all) => all.map((it) => it.textContent));
export const textOf = async (page, selector) => (await textsOf(page, selector)).join(" ");
export const valueOf = (page, name) => textOf(page, `[data-name="${name}"] .value`);

/** Drags over some words of the text, as a person would. */
export async function select(page, words) {
  const [from, to] = await page.evaluate((words) => {
    const walker = document.createTreeWalker(document.querySelector(".text"), NodeFilter.SHOW_TEXT);
    const letters = [];
    while (walker.nextNode())
      letters.push(...walker.currentNode.data.split("").map((_, at) => [walker.currentNode, at]));
    const start = document.querySelector(".text").textContent.indexOf(words);
    return [start, start + words.length - 1].map((index) => {
      const [node, at] = letters[index];
      const range = new Range();
      range.setStart(node, at);
      range.setEnd(node, at + 1);
      return range.getBoundingClientRect().toJSON();
    });
  }, words);
  await drag(page, from, to);
}

export async function drag(page, from, to) {
  await page.mouse.move(from.x + 1, from.y + from.height / 2);
  await page.mouse.down();
  await page.mouse.move(to.x + to.width - 1, to.y + to.height / 2, { steps: 3 });
  await page.mouse.up();
}

/** Saves the rows, and makes sure that every command takes them. */
export async function saved(page) {
  await page.evaluate(() => {
    globalThis.savedFile = null;
    URL.createObjectURL = (blob) => void (globalThis.savedFile = blob);
    HTMLAnchorElement.prototype.click = () => {};
  });
  await press(page, "s");
  const lines = await page.evaluate(() => globalThis.savedFile?.text() ?? "");
  if (lines === "") return [];
  const rows = lines
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  await writeFile(join(folder, "labelled.jsonl"), lines);
  await repair("extract --schema schema.json --labels labelled.jsonl in.jsonl");
  await repair("tune --schema schema.json --out profile.json labelled.jsonl");
  if (rows.some((row) => !row.unchecked)) await repair("eval --schema schema.json labelled.jsonl");
  return rows;
}

/** A PDF with these lines. */
export function pdf(lines) {
  const content = lines.map((line, index) => `BT /F 14 Tf 72 ${720 - 24 * index} Td (${line}) Tj ET`).join("\n");
  const font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>";
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Count 1/Kids[3 0 R]>>",
    `<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources${font}/Contents 4 0 R>>`,
    `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
  ];
  let file = "%PDF-1.4\n";
  let index = "xref\n0 5\n0000000000 65535 f \n";
  for (const [number, object] of objects.entries()) {
    index += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${number + 1} 0 obj\n${object}\nendobj\n`;
  }
  return `${file}${index}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF\n`;
}

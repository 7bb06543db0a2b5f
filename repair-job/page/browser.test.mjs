// The page that the real program writes, in headless Chromium. REPAIR and CHROMIUM name the two programs.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const ITEM = { type: "object", properties: { name: { type: "string" }, price: { type: "number" } } };
const SCHEMA = {
  type: "object",
  properties: {
    customer: { type: "string" },
    seats: { type: "integer", maximum: 20 },
    meal: { enum: ["lunch", "dinner"] },
    note: { type: ["string", "null"] },
    items: { type: "array", items: { ...ITEM, required: ["name", "price"] } },
  },
  required: ["customer", "seats", "meal", "note", "items"],
};
const TEXT = "😀 王伟 books 4 seats for lunch, with tea at 2.50 and 点心 at 8.";
const ITEMS = [
  { name: "tea", price: 2.5 },
  { name: "点心", price: 8 },
];
const VALUE = { customer: "王伟", seats: 4, meal: "lunch", note: null, items: ITEMS };

/** @type {Map<string, Json>} The model's answer to each text. */
const answers = new Map();
const model = createServer(async (request, response) => {
  const { messages } = /** @type {{messages: {content: string}[]}} */ (await json(request));
  const content = JSON.stringify(answers.get(messages[1].content) ?? "nothing");
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] }));
});
await once(model.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (model.address());
const folder = await mkdtemp(join(tmpdir(), "review-"));
await writeFile(join(folder, "schema.json"), JSON.stringify(SCHEMA));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
/** @type {string[]} */
const faults = [];

after(async () => {
  await browser.close();
  model.close();
  await rm(folder, { recursive: true });
  assert.deepEqual(faults, []);
});

/** @param {string} words */
function repair(words) {
  const env = { OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1`, OPENAI_MODEL: "m" };
  return promisify(execFile)(String(process.env.REPAIR), words.split(" "), { cwd: folder, env });
}

/** @param {[string, Json][]} documents Each text, and the model's answer. */
async function open(documents) {
  for (const [text, answer] of documents) answers.set(text, answer);
  await writeFile(join(folder, "in.jsonl"), documents.map(([text], id) => JSON.stringify({ id, text })).join("\n"));
  await repair("extract --schema schema.json --out /dev/null --review page.html in.jsonl").catch((error) => {
    assert.equal(error.code, 1, error.message);
  });
  const page = await (await browser.newContext({ offline: true })).newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  await page.goto(pathToFileURL(join(folder, "page.html")).href);
  return page;
}

/**
 * @param {Page} page
 * @param {string} keys
 */
async function press(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

/**
 * @param {Page} page
 * @param {string} name
 */
function choose(page, name) {
  return page.locator(".field .name").getByText(name, { exact: true }).click();
}

/** @param {Page} page */
async function saved(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "s")]);
  await download.saveAs(join(folder, "labelled.jsonl"));
  const lines = (await readFile(join(folder, "labelled.jsonl"), "utf8")).trimEnd().split("\n");
  return lines.map((line) => JSON.parse(line));
}

test("values are marked in place, after emoji and Chinese too", async () => {
  const page = await open([[TEXT, VALUE]]);
  assert.deepEqual(await page.locator("mark").allTextContents(), ["王伟", "4", "lunch", "tea", "2.50", "点心", "8"]);
  assert.equal(await page.textContent("#source"), TEXT);
});

test("a doubtful field comes first with its reason, and choosing a field scrolls to its place", async () => {
  const page = await open([[`${"A line.\n".repeat(500)}${TEXT}`, { ...VALUE, note: "by the window" }]]);
  assert.match(await page.locator(".field").first().innerText(), /note[^]*The document does not say this/);
  await choose(page, "seats");
  const box = await page.locator("mark.current").boundingBox();
  assert.ok(box && box.y > 0 && box.y < 720 && (await page.textContent("mark.current")) === "4");
});

test("corrections by type are kept over a reload, and saved as rows that eval takes", async () => {
  const wrong = { ...VALUE, seats: 7, meal: "dinner", note: "vegan", items: [{ name: "rice", price: 1 }, ITEMS[0]] };
  const page = await open([[TEXT, wrong]]);
  await press(page, "e 4 0 Enter");
  assert.equal(await page.textContent(".problem"), "It must be at most 20.");
  await press(page, "Backspace Enter n x");
  await choose(page, "meal");
  await press(page, "e ArrowUp Enter");
  await choose(page, "items 1 › price");
  await press(page, "a");
  await page.keyboard.insertText("点心");
  await press(page, "Enter Enter 8 Enter");
  await choose(page, "customer");
  await press(page, "e x Enter u");

  await page.reload();
  assert.deepEqual(await saved(page), [{ id: "0", text: TEXT, gold: VALUE }]);
  answers.set(TEXT, VALUE);
  assert.match((await repair("eval --schema schema.json labelled.jsonl")).stdout, /100\.0%/);
});

test("a document with an open field or without a value is not saved", async () => {
  const page = await open([
    [`${TEXT} One.`, { ...VALUE, seats: 7, note: "vegan" }],
    ["Nothing to read.", null],
    [`${TEXT} Three.`, VALUE],
  ]);
  await press(page, "Enter ArrowRight d");
  assert.match(await page.innerText("#fields"), /It got no value[^]*This field needs a value/);
  await press(page, "ArrowRight d");
  const ids = (await saved(page)).map((row) => row.id);
  assert.deepEqual(ids, ["2"]);
});

test("documents and values stay text", async () => {
  const markup = "<img src=x onerror=alert(1)></script><b>bold</b>";
  const page = await open([[`${markup} ${TEXT}`, { ...VALUE, customer: markup }]]);
  assert.equal(await page.locator("img, b").count(), 0);
  assert.equal(await page.locator("mark").first().textContent(), markup);
});

test("of a thousand documents, only the one in hand is drawn", async () => {
  const page = await open(Array.from({ length: 1000 }, (_, number) => [`${TEXT} Ref${number}`, VALUE]));
  await page.locator("#documents button").last().click();
  assert.match(await page.innerText("#source"), /Ref999$/);
  assert.deepEqual([await page.locator(".field").count(), await page.locator("mark").count()], [8, 7]);
});

test("it follows the system's light or dark", async () => {
  const page = await open([[TEXT, VALUE]]);
  const colour = () => page.evaluate(() => getComputedStyle(document.body).color);
  const light = await colour();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await colour(), light);
});

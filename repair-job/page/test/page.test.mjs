import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { choose, drag, extract, folder, open, pdf, press, saved, select, show } from "./support.mjs";
import { TEXT, textOf, textsOf, VALUE, valueOf } from "./support.mjs";

const WRONG_NAME = { ...VALUE, customer: "Nobody" };

test("values are marked in place, after emoji and Chinese too, and all text stays text", async () => {
  const markup = "<img src=x onerror=alert(1)></script><b>bold</b>";
  const page = await open([{ ...VALUE, home: { city: markup, zip: null } }], { text: `${TEXT}\n${markup}` });
  const marks = await textsOf(page, "mark");
  assert.deepEqual([marks[0], marks[2], marks.at(-1)], ["王伟", "4 March 2025", markup]);
  assert.deepEqual(await textsOf(page, "img, b"), []);
});

test("only what was decided or seen is saved as checked", async () => {
  const page = await open([WRONG_NAME]);
  assert.match(await textOf(page, "#chosen"), /customer.*The document does not say this/);
  await press(page, "Enter");
  const [row] = await saved(page);
  assert.ok(!row.unchecked.includes("customer") && row.unchecked.includes("items[2].price"));

  await page.setViewport({ width: 1280, height: 400 });
  await page.reload();
  await press(page, "d");
  const [small] = await saved(page);
  assert.ok(!small.unchecked.includes("day") && small.unchecked.includes("total"), String(small.unchecked));
});

test("a typed correction outlasts a click elsewhere, and is saved by any other action", async () => {
  const page = await open([WRONG_NAME]);
  await press(page, "e M");
  await page.click("#source");
  await press(page, "d u Enter");
  assert.equal(await valueOf(page, "customer"), "Mdu");
  await choose(page, "customer");
  await press(page, "e x");
  await page.click('[data-key="D"]');
  await page.reload();
  assert.equal((await saved(page))[0].gold.customer, "x");
});

test("selected words correct the chosen field, read as a reply's would be", async () => {
  const page = await open([{ ...VALUE, day: "2020-01-01", meal: "dinner", total: 1 }]);
  const corrections = { day: "4 March 2025", meal: "Lunch", total: "32,500.00", customer: "Oslo" };
  for (const [name, words] of Object.entries(corrections)) {
    await choose(page, name);
    await select(page, words);
    await press(page, "e");
  }
  await press(page, "d");
  assert.deepEqual((await saved(page))[0].gold, { ...VALUE, customer: "Oslo" });
});

test("a value that the schema does not take is refused with the reason", async () => {
  const page = await open([{ ...VALUE, items: VALUE.items.slice(0, 1) }]);
  const refusals = [
    ["items 1 › name", "Backspace", /at least 1 char/],
    ["day", "2 0 2 5 5 - 0 1 - 0 1", /must be a date/],
    ["total", "1 0 0 0 0 0", /at most 99999/],
  ];
  for (const [name, keys, reason] of refusals) {
    await choose(page, name);
    await press(page, `e ${keys} Enter`);
    assert.match(await textOf(page, ".problem"), reason);
    await press(page, "Escape");
  }
  await choose(page, "items 1 › name");
  await press(page, "x");
  assert.match(await textOf(page, "#message"), /at least 1 items/);
  await press(page, "n");
  assert.match(await textOf(page, "#message"), /demands a value for items 1 › name/);
});

test("undo and redo go across documents and reloads", async () => {
  const page = await open([WRONG_NAME, WRONG_NAME]);
  await press(page, "d");
  assert.match(await textOf(page, "#progress"), /1 of 2 open/);
  await page.reload();
  await press(page, "u");
  assert.deepEqual([await textOf(page, "#name"), await textOf(page, "#progress")], ["0", "2 of 2 open, 0 reviewed"]);
  await press(page, "r");
  assert.match(await textOf(page, "#progress"), /1 of 2 open/);
});

test("a held key and a double click act once", async () => {
  const page = await open([WRONG_NAME, WRONG_NAME, WRONG_NAME]);
  await page.keyboard.down("d");
  await page.keyboard.down("d");
  await page.keyboard.up("d");
  await page.click('[data-key="D"]', { count: 2 });
  assert.match(await textOf(page, "#progress"), /2 reviewed/);
  await choose(page, "items 1 › name");
  await page.click("#chosen button:last-child", { count: 2 });
  assert.equal((await textsOf(page, "td.field")).length, 4);
});

test("not stated concerns one member, and never the object around it", async () => {
  const page = await open([VALUE]);
  await choose(page, "home › zip");
  await press(page, "n");
  assert.deepEqual((await saved(page))[0].gold.home, VALUE.home);
});

test("undo on another page of the same documents leaves this page's work", async () => {
  const page = await open([WRONG_NAME]);
  await press(page, "e x Enter");
  await extract([WRONG_NAME], { flags: "--review other.html" });
  const other = await show("other.html", page);
  await press(other, "u");
  assert.match(await textOf(other, "#message"), /nothing to undo/);
  await page.reload();
  assert.equal(await valueOf(page, "customer"), "x");
});

test("unclaimed text becomes an item at its place, whose fields stay open, and the sum follows", async () => {
  const page = await open([{ ...VALUE, items: VALUE.items.toSpliced(1, 1) }]);
  assert.match(await textOf(page, "#notices"), /total == sum.*32500 and 22500.*Plum cake/);
  await page.click("mark.unclaimed");
  assert.equal(await textOf(page, "#notices"), "");
  assert.match(await textOf(page, "td.open"), /Plum cake 10000/);
  assert.deepEqual(await saved(page), []);
  assert.match(await textOf(page, "#message"), /still open: 0/);
  await press(page, "d");
  assert.deepEqual((await saved(page))[0].gold, VALUE);
  await choose(page, "total");
  await press(page, "e 7 Enter");
  assert.match(await textOf(page, "#notices"), /7 and 32500/);
});

test("a rule that only Rust can work out is never called broken", async () => {
  const page = await open([WRONG_NAME]);
  const value = JSON.stringify({ low: "minor", high: "critical", a: [1], b: [1], net: 1, tax: 2 });
  const isBroken = (rule) => page.evaluate(`evaluate(${JSON.stringify(rule)}, ${value})?.isBroken ?? false`);
  const ofRust = ["low <= high", "a == b", "net == net, tolerance = CENT", "low.len() > 9", "tax <= MOST"];
  for (const rule of ofRust) assert.equal(await isBroken(rule), false, rule);
  for (const rule of ["tax <= net", "low == high"]) assert.equal(await isBroken(rule), true, rule);
});

test("several unclaimed passages are dismissed in one step", async () => {
  const page = await open([{ ...VALUE, items: VALUE.items.slice(1, 2), total: 10000 }]);
  assert.match(await textOf(page, "#notices"), /2 passages may be missed items/);
  await page.click("#notices .notice:not(.unclaimed) button");
  assert.deepEqual(await textsOf(page, ".unclaimed"), []);
  await press(page, "u");
  assert.equal((await textsOf(page, ".notice.unclaimed")).length, 2);
});

test("a failed document starts from its draft", async () => {
  const page = await open([{ ...VALUE, total: 325000 }]);
  assert.match(await textOf(page, "#notices"), /best draft.*at most 99999/);
  await choose(page, "total");
  await press(page, "e 3 2 5 0 0 Enter d");
  assert.deepEqual((await saved(page))[0].gold, VALUE);
});

test("a PDF is drawn with a box on each value, and dragging over its words corrects a field", async () => {
  await writeFile(join(folder, "a.pdf"), pdf(TEXT.replace("😀 王伟", "Ada Byron").split("\n")));
  const page = await open([WRONG_NAME], { input: "a.pdf" });
  await page.$eval(".page img", (picture) => picture.decode());
  const sheet = await (await page.$(".page")).boundingBox();
  const at = (x, y) => ({
    x: sheet.x + (x / 595) * sheet.width,
    y: sheet.y + (y / 842) * sheet.height,
    width: 1,
    height: 1,
  });
  await drag(page, at(75, 117), at(130, 117));
  await press(page, "e");
  assert.equal(await valueOf(page, "customer"), "Ada Byron");
  await choose(page, "items 1 › name");
  const box = await (await page.$(".box.current")).boundingBox();
  const moved = await (await page.$(".page")).boundingBox();
  assert.ok(Math.abs((box.x - moved.x) / moved.width - 72 / 595) < 0.01);
  await press(page, "t");
  assert.equal(await textOf(page, "mark.current"), "Green tea");
});

test("a scan is saved by its file", async () => {
  await writeFile(join(folder, "a.pdf"), pdf(["Ada"]));
  const drawn = await open([VALUE], { input: "a.pdf" });
  const url = await drawn.$eval(".page img", (picture) => picture.src);
  await writeFile(join(folder, "scan.jpg"), Buffer.from(url.split(",")[1], "base64"));
  const page = await open([VALUE], { input: "scan.jpg" });
  await press(page, "d");
  assert.match((await saved(page))[0].file, /scan\.jpg$/);
});

test("a sample asks for every field", async () => {
  const page = await open([VALUE, VALUE, VALUE], { flags: "--review page.html --review-sample 2" });
  assert.equal(await textOf(page, "#progress"), "2 of 2 open, 0 reviewed");
  assert.equal((await textsOf(page, ".field.open")).length, 12);
});

test("among a thousand documents, search, the filter and the next doubt find the way", async () => {
  const page = await open(Array.from({ length: 1000 }, (_, id) => (id % 400 === 7 ? WRONG_NAME : VALUE)));
  assert.equal((await textsOf(page, ".field")).length, 12);
  await press(page, "g");
  assert.deepEqual(
    [await page.evaluate(() => location.hash), await textOf(page, "#progress")],
    ["#407", "3 of 1000 open, 0 reviewed"],
  );
  await page.click("#only-open");
  assert.deepEqual(await textsOf(page, "#documents > :not([hidden]) .id"), ["7", "407", "807"]);
  await page.click("#only-open");
  await press(page, "/ r e f 9 9 9 Enter");
  assert.equal(await textOf(page, "#name"), "999");
});

test("the document keeps over half of the room at 900 px and at 200% zoom", async () => {
  const page = await open([VALUE]);
  for (const [width, height] of [
    [900, 700],
    [640, 360],
  ]) {
    await page.setViewport({ width, height });
    const room = await (await page.$("#source")).boundingBox();
    assert.ok(room.width > width / 2 && room.height > height / 2, JSON.stringify(room));
  }
});

// What a person can do to the chosen field and to its document.
/* exported FIELD_ACTIONS, correct, finish, nextDoubt, addUnclaimed, travel */

/** The next field that is open, or else the one after the chosen. */
function nextSteps() {
  const later = desk.work.fields.slice(desk.index + 1);
  return (later.find(isOpen) ?? later[0] ?? desk.field).steps;
}

function accept() {
  if (desk.field.isMissing) return correct();
  desk.make({ action: "accept", steps: desk.field.steps }, nextSteps());
}

/** With the selected words, if there are any. */
function correct() {
  const { steps, form, value } = desk.field;
  if (form.type === "array") return addItem();
  if (form.type === "object" && value === null) return desk.make({ action: "set", steps, value: blankOf(form) }, steps);
  const save = (/** @type {string} */ text, /** @type {Span | undefined} */ span = undefined) => {
    const read = desk.source.read(text, form, span);
    const refusal = read === null ? null : refusalOf(desk.work.value, steps, read);
    if (refusal) throw new Error(refusal);
    const isSame = textOf(read) === textOf(value) && typeof read === typeof value && !span;
    desk.make(isSame ? { action: "accept", steps } : { action: "set", steps, value: read, span }, nextSteps());
  };
  const { selected } = desk.viewer;
  if (!selected) return void desk.edit(value === null ? "" : textOf(value), save);
  try {
    save(selected.text, selected.span);
  } catch (error) {
    desk.edit(selected.text, save).refuse(error);
  }
}

function clear() {
  const { steps, form } = desk.field;
  if (form.isNullable || form.isOptional) desk.make({ action: "set", steps, value: null }, nextSteps());
  else tell(`The schema demands a value for ${nameOf(steps)}, so it cannot be “not stated”.`);
}

/** The nearest object around the chosen field that may be null. */
function clearableObject() {
  const { steps } = desk.field;
  for (let depth = steps.length - 1; depth > 0 && typeof steps[depth - 1] !== "number"; depth--) {
    const { form } = formAt(desk.work.value, steps.slice(0, depth));
    if (form.isNullable || form.isOptional) return steps.slice(0, depth);
  }
  return null;
}

function clearObject() {
  const steps = clearableObject();
  if (steps) desk.make({ action: "set", steps, value: null }, steps);
}

/** The innermost item that the chosen field is or lies in; empty if there is none. */
function chosenItem() {
  const { steps } = desk.field;
  return steps.slice(0, steps.findLastIndex((step) => typeof step === "number") + 1);
}

/** After the chosen item, or of the selected words at their place. */
function addItem() {
  const isList = desk.field.form.type === "array";
  const steps = isList ? desk.field.steps : chosenItem().slice(0, -1);
  const { selected } = desk.viewer;
  if (selected) return addItemAt(steps, selected.span);
  const index = isList ? 0 : Number(chosenItem().at(-1)) + 1;
  desk.make({ action: "add", steps, index }, [...steps, index]);
  if (desk.field.isMissing) correct();
}

/**
 * @param {Steps} list
 * @param {Span} span
 */
function addItemAt(list, span) {
  const fields = desk.work.fields.filter(({ steps }) => isUnder(steps, list) && steps.length > list.length);
  const before = fields.findLast((field) => field.span && field.span[1] <= span[0]);
  const index = before ? Number(before.steps[list.length]) + 1 : 0;
  const neighbour = fields.filter(({ steps }) => steps[list.length] === Math.max(index - 1, 0));
  const parts = desk.source.itemIn(span, neighbour, list.length + 1);
  desk.make({ action: "add", steps: list, index, parts, claims: span }, [...list, index]);
}

/** @param {Warning} warning */
function addUnclaimed({ path, span }) {
  const holders = desk.work.fields.flatMap(({ steps }) => [...steps, ""].map((_, depth) => steps.slice(0, depth)));
  const list = holders.find((steps) => pathOf(steps) === path);
  if (list && span) addItemAt(list, span);
}

function removeItem() {
  const item = chosenItem();
  const list = formAt(desk.work.value, item.slice(0, -1));
  const shorter = changed(list.value, item.slice(-1), undefined);
  const isTooShort = Array.isArray(shorter) && shorter.length < Number(list.form.schema.minItems);
  if (isTooShort) tell(`${nameOf(list.steps)}: ${refusalOf(desk.work.value, list.steps, shorter)} Add another first.`);
  else desk.make({ action: "remove", steps: item }, item);
}

/** Accepts what has been on the screen, and goes to whatever is open next. */
function finish() {
  desk.noteSeen();
  const isWanted = (/** @type {Field} */ field) => !field.decision && !field.isMissing;
  const seen = desk.work.fields.filter((field) => isWanted(field) && desk.seen.has(JSON.stringify(field.steps)));
  if (seen.length > 0) desk.make({ action: "accept seen", seen: seen.map((field) => field.steps) }, desk.field.steps);
  const open = desk.work.fields.findIndex(isOpen);
  if (open >= 0) desk.choose(open);
  if (desk.work.open > 0 && desk.work.edits.length > 0) return tell("This document still has something open.");
  nextDocument();
}

function nextDocument() {
  const place = works.indexOf(desk.work);
  const listed = new Set(documentList.listed);
  const order = [...works.slice(place + 1), ...works.slice(0, place)].filter((work) => listed.has(work));
  const next = order.find((work) => work.open > 0);
  if (next) desk.open(next);
  else tell(desk.work.open > 0 ? "No other document is open." : "Nothing is open any more. Save the rows with S.");
}

/** Decides nothing. */
function nextDoubt() {
  const next = desk.work.fields.findIndex((field, index) => index > desk.index && isOpen(field));
  if (next >= 0) desk.choose(next);
  else nextDocument();
}

/**
 * Undoes or redoes a step, and shows where.
 * @param {() => {work: Work, edit: Edit}} step
 */
function travel(step) {
  try {
    const { work, edit } = step();
    if (work !== desk.work) desk.open(work);
    desk.redraw("steps" in edit ? edit.steps : []);
  } catch (error) {
    tell(error instanceof Error ? error.message : "");
  }
}

const FIELD_ACTIONS = [
  { key: "↵", act: accept, label: () => !desk.field.isMissing && "Accept" },
  {
    key: "E",
    act: correct,
    label: () => desk.field.form.type !== "array" && (desk.viewer.selected ? "Use the selection" : "Correct"),
  },
  { key: "N", act: clear, label: () => (desk.field.form.isNullable || desk.field.form.isOptional) && "Not stated" },
  { key: "O", act: clearObject, label: () => clearableObject() && `No ${nameOf(clearableObject() ?? [])} at all` },
  { key: "A", act: addItem, label: () => (desk.field.form.type === "array" || chosenItem().length > 0) && "Add item" },
  { key: "X", act: removeItem, label: () => chosenItem().length > 0 && "Remove item" },
];

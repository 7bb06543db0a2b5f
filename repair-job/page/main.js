// Which document and field are in hand, and what the keys do to them.

const works = DATA.documents.map((shown) => new Work(shown));
const source = new SourceView((evidence) => chooseField(current().fields.findIndex((it) => it.evidence === evidence)));
const firstFolder = works.at(0)?.shown.row.id.replace(/[^/\\]*$/, "") ?? "";
const sharedFolder = works.every((work) => work.shown.row.id.startsWith(firstFolder)) ? firstFolder : "";
const tabs = works.map((work, index) => {
  const name = work.shown.row.id.slice(sharedFolder.length);
  const tab = element("button", "", element("span", "id", name), element("span", "badge"));
  tab.title = work.shown.row.id;
  tab.addEventListener("click", () => chooseDocument(index));
  return tab;
});

let documentIndex = 0;
let fieldIndex = 0;
/** @type {HTMLElement[]} */
let fieldViews = [];

const current = () => works[documentIndex];
const currentField = () => current().fields[fieldIndex];

/** @param {Work} work */
const isWaiting = (work) => !work.isReviewed && (work.shown.row.needs_review || work.edits.length > 0);

/** @param {string} message */
function tell(message) {
  byId("message").textContent = message;
}

/** @param {number} index */
function drawTab(index) {
  const work = works[index];
  let [kind, text] = ["", ""];
  if (work.isReviewed) [kind, text] = ["accepted", "✓"];
  else if (work.shown.row.error && work.edits.length === 0) [kind, text] = ["failed", "failed"];
  else if (isWaiting(work)) [kind, text] = ["doubtful", String(work.open || "!")];
  tabs[index].lastChild?.replaceWith(element("span", `badge ${kind}`, text));
}

function drawProgress() {
  const reviewed = works.filter((work) => work.isReviewed).length;
  byId("progress").textContent = `${reviewed} of ${works.length} reviewed, ${works.filter(isWaiting).length} in doubt`;
  Object.assign(byId("meter"), { value: reviewed, max: works.length });
}

function drawFields() {
  const { fields, shown } = current();
  const list = element("div", "", ...noticesOf(shown));
  fieldViews = fields.map((field, index) => {
    if (field.isDoubtful !== fields[index - 1]?.isDoubtful) {
      list.append(element("h3", "", field.isDoubtful ? "To check" : "No doubt found"));
    }
    const view = list.appendChild(fieldView(field));
    view.addEventListener("click", () => chooseField(index));
    view.addEventListener("dblclick", correct);
    return view;
  });
  byId("fields").replaceChildren(list);
  source.colour(fields);
}

/** @param {number} index */
function chooseDocument(index) {
  if (!works[index]) return;
  tabs[documentIndex].ariaCurrent = null;
  documentIndex = index;
  tabs[index].ariaCurrent = "true";
  tabs[index].scrollIntoView({ block: "nearest" });
  history.replaceState(null, "", `#${index + 1}`);
  byId("name").textContent = current().shown.row.id;
  source.show(current().shown);
  drawFields();
  byId("fields").scrollTop = 0;
  chooseField(0);
}

/** @param {number} index */
function chooseField(index) {
  if (!fieldViews[index]) return;
  for (const old of byId("fields").querySelectorAll(".actions, .editor")) old.remove();
  fieldViews[fieldIndex]?.classList.remove("current");
  fieldIndex = index;
  const buttons = ACTIONS.filter((action) => action.applies()).map(({ label, key, act }) => button(label, key, act));
  fieldViews[index].classList.add("current");
  fieldViews[index].append(element("div", "actions", ...buttons));
  fieldViews[index].scrollIntoView({ block: "nearest" });
  // So that Enter goes to the field, and not to the last button that was clicked.
  byId("fields").focus({ preventScroll: true });
  source.point(currentField());
}

/**
 * Shows the edits, and goes to the first field under `steps`.
 * @param {Steps} steps
 */
function redraw(steps) {
  tell(current().store() ? "" : "This browser does not keep your work. Save it before you close the page.");
  drawTab(documentIndex);
  drawProgress();
  drawFields();
  const index = current().fields.findIndex((field) => steps.every((step, depth) => field.steps[depth] === step));
  chooseField(index < 0 ? Math.min(fieldIndex, fieldViews.length - 1) : index);
}

/**
 * @param {Edit} edit
 * @param {Steps} next
 */
function make(edit, next) {
  current().edits.push(edit);
  redraw(next);
}

const nextSteps = () => (current().fields[fieldIndex + 1] ?? currentField()).steps;

function accept() {
  const isLast = fieldIndex === fieldViews.length - 1;
  make({ action: "accept", steps: currentField().steps }, nextSteps());
  if (isLast && current().isReviewed) goOn();
}

function correct() {
  if (byId("fields").querySelector(".editor")) return;
  const { steps, form, value } = currentField();
  if (form.type === "array") return addItem();
  if (form.type === "object" && value === null) return make({ action: "set", steps, value: blankOf(form) }, steps);
  const save = (/** @type {Json} */ value) => make({ action: "set", steps, value }, nextSteps());
  const { view, focus } = editor(currentField(), save, () => chooseField(fieldIndex));
  fieldViews[fieldIndex].querySelector(".actions")?.replaceWith(view);
  focus();
}

/** The field, or else the nearest object around it, that may be null. */
function clearable() {
  const { steps, value } = currentField();
  for (let depth = steps.length - Number(value === null); depth > 0; depth--) {
    const { form } = formAt(current().value, steps.slice(0, depth));
    if (form.isNullable || form.isOptional) return steps.slice(0, depth);
    if (typeof steps[depth - 1] === "number") break;
  }
  return null;
}

function clear() {
  const steps = clearable();
  if (steps)
    make({ action: "set", steps, value: null }, steps.length < currentField().steps.length ? steps : nextSteps());
}

/** The item that the field is or lies in; empty if there is none. */
function currentItem() {
  const { steps } = currentField();
  return steps.slice(0, steps.findLastIndex((step) => typeof step === "number") + 1);
}

function addItem() {
  const steps = currentField().form.type === "array" ? currentField().steps : currentItem().slice(0, -1);
  const { value } = formAt(current().value, steps);
  make({ action: "add", steps }, [...steps, Array.isArray(value) ? value.length : 0]);
  if (currentField().isMissing) correct();
}

function undo() {
  const edit = current().edits.pop();
  if (edit) redraw("steps" in edit ? edit.steps : []);
}

function finish() {
  make({ action: "accept all" }, currentField().steps);
  if (current().isReviewed) return goOn();
  chooseField(current().fields.findIndex((field) => field.isMissing));
}

/** To the next document in doubt, or else to the next that is not reviewed. */
function goOn() {
  const order = works.map((_, offset) => (documentIndex + 1 + offset) % works.length);
  const next = order.find((index) => isWaiting(works[index])) ?? order.find((index) => !works[index].isReviewed);
  if (next === undefined) tell("Every document is reviewed. Save them with S.");
  else chooseDocument(next);
}

function save() {
  const reviewed = works.filter((work) => work.isReviewed && work.shown.text !== null);
  if (reviewed.length === 0) return tell("No document is reviewed yet. Decide its doubtful fields, or press D.");
  const lines = reviewed.map(
    ({ shown, value }) => `${JSON.stringify({ id: shown.row.id, text: shown.text, gold: value })}\n`,
  );
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  Object.assign(element("a", ""), { href, download: "labelled.jsonl" }).click();
  const unfinished = works.filter((work) => work.edits.length > 0 && !work.isReviewed).length;
  const rest = unfinished > 0 ? ` Left out, since fields are still open: ${unfinished}.` : "";
  tell(`Rows saved to labelled.jsonl: ${reviewed.length}.${rest}`);
}

const ACTIONS = [
  { label: "Accept", key: "↵", act: accept, applies: () => !currentField().isMissing },
  { label: "Correct", key: "E", act: correct, applies: () => currentField().form.type !== "array" },
  { label: "Not stated", key: "N", act: clear, applies: () => clearable() !== null },
  {
    label: "Add item",
    key: "A",
    act: addItem,
    applies: () => currentField().form.type === "array" || currentItem().length > 0,
  },
  {
    label: "Remove item",
    key: "X",
    act: () => make({ action: "remove", steps: currentItem() }, currentItem()),
    applies: () => currentItem().length > 0,
  },
];

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowDown: () => chooseField(fieldIndex + 1),
  ArrowUp: () => chooseField(fieldIndex - 1),
  ArrowRight: () => chooseDocument(documentIndex + 1),
  ArrowLeft: () => chooseDocument(documentIndex - 1),
  Enter: () => (currentField().isMissing ? correct() : accept()),
  J: () => chooseField(fieldIndex + 1),
  K: () => chooseField(fieldIndex - 1),
  D: finish,
  U: undo,
  S: save,
};

/** @param {KeyboardEvent} event */
function press(event) {
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const isForButton = key === "Enter" && event.target instanceof HTMLElement && event.target.matches("button, a");
  const act = KEYS[key] ?? ACTIONS.find((action) => action.key === key && action.applies())?.act;
  if (!act || isForButton || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
}

function start() {
  document.title = `Review: ${DATA.schema.title ?? `${works.length} documents`}`;
  if (works.length === 0) return tell("No document has a result yet.");
  byId("documents").append(...tabs);
  works.forEach((_, index) => drawTab(index));
  drawProgress();
  byId("finish").addEventListener("click", finish);
  byId("undo").addEventListener("click", undo);
  byId("save").addEventListener("click", save);
  document.addEventListener("keydown", press);
  // Another tab may hold the same page, and must not write over this one's work with its own.
  addEventListener("storage", ({ key }) => {
    const index = works.findIndex((work) => key === STORE + work.shown.key);
    if (index < 0) return;
    works[index].load();
    drawTab(index);
    drawProgress();
    if (index === documentIndex) chooseDocument(index);
  });
  const last = Number(location.hash.slice(1)) - 1;
  chooseDocument(works[last] ? last : Math.max(works.findIndex(isWaiting), 0));
}

start();

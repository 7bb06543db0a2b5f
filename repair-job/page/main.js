// Starts the page, and says what each key and button does.

const works = [...document.querySelectorAll("script.shown")].map((script) => new Work(script));
const editHistory = new EditHistory(works);
const documentList = new DocumentList(works, (work) => desk.perform(() => desk.open(work)));
/** @type {Desk} */
let desk;

/** @param {number} offset */
function turnTo(offset) {
  const listed = new Set(documentList.listed);
  const order = works.filter((work) => listed.has(work) || work === desk.work);
  const next = order[order.indexOf(desk.work) + offset];
  if (next) desk.open(next);
}

function search() {
  document.body.classList.add("listing");
  documentList.search.select();
  documentList.search.focus();
}

/** @type {Record<string, () => void>} These decide nothing, so a held key may repeat them. */
const MOVES = {
  ArrowDown: () => desk.choose(desk.index + 1),
  ArrowUp: () => desk.choose(desk.index - 1),
  ArrowRight: () => turnTo(1),
  ArrowLeft: () => turnTo(-1),
  J: () => desk.choose(desk.index + 1),
  K: () => desk.choose(desk.index - 1),
  G: nextDoubt,
};

/** @type {Record<string, () => void>} The page's own buttons name these by `data-key`. */
const COMMANDS = {
  ...MOVES,
  D: finish,
  U: () => travel(() => editHistory.undo()),
  R: () => travel(() => editHistory.redo()),
  S: () => tell(saveRows(works)),
  T: () => desk.flip(),
  Z: () => byId("source").classList.toggle("enlarged") && desk.viewer.reveal(),
  L: () => document.body.classList.toggle("listing"),
  "/": search,
};

/** @param {KeyboardEvent} event */
function press(event) {
  if (event.target === documentList.search) {
    const first = documentList.listed.at(0);
    if (event.key === "Enter" && first) desk.perform(() => desk.open(first));
    if (event.key === "Escape") byId("source").focus();
    return;
  }
  if (desk.editor) return desk.editor.press(event);
  const key = event.key === "Enter" ? "↵" : event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const isForButton = key === "↵" && event.target instanceof HTMLElement && event.target.matches("button, a");
  // N says why a field cannot be null, and Enter opens a missing one.
  const action = FIELD_ACTIONS.find((it) => it.key === key && (it.label() || "N↵".includes(key)));
  const act = COMMANDS[key] ?? action?.act;
  if (!act || isForButton || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat || key in MOVES) act();
}

function openByAddress() {
  const named = works.find((work) => `#${encodeURIComponent(work.shown.row.id)}` === location.hash);
  desk.perform(() => desk.open(named ?? works.find((work) => work.open > 0) ?? works[0]));
}

/**
 * Another tab may hold the same document, and must not write over this one's work with its own.
 * @param {StorageEvent} event
 */
function takeOthersWork({ key }) {
  const work = works.find((work) => key === STORE + work.shown.key);
  if (!work) return;
  editHistory.reload(work);
  documentList.update(work);
  if (work !== desk.work) return;
  desk.redraw([]);
  tell("This document was changed on another page, which shares its work with this one.");
}

function start() {
  document.title = `Review: ${SETTINGS.schema.title ?? `${works.length} documents`}`;
  if (SETTINGS.further_page) {
    Object.assign(byId("further"), { hidden: false, href: `./${encodeURIComponent(SETTINGS.further_page)}` });
  }
  if (works.length === 0) return tell("No document has a result yet.");
  desk = new Desk(works[0]);
  for (const control of document.querySelectorAll("button[data-key]")) {
    const command = COMMANDS[control.getAttribute("data-key") ?? ""];
    onPress(/** @type {HTMLElement} */ (control), () => desk.perform(command));
  }
  document.addEventListener("keydown", press);
  byId("source").addEventListener("mouseup", () => desk.drawChosen());
  byId("fields").addEventListener("scroll", () => desk.noteSeen(), { capture: true });
  addEventListener("storage", takeOthersWork);
  addEventListener("hashchange", openByAddress);
  addEventListener("beforeunload", (event) => {
    const isSaved = desk.editor?.close() ?? true;
    if (!isSaved || !editHistory.isKept) event.preventDefault();
  });
  openByAddress();
}

start();

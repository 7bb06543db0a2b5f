// The fields beside their document. A list is a table, and the chosen field has its reasons and actions under it.
/* exported FieldsView, itemOf */

/**
 * The steps of the outermost item that a field is or lies in; empty if there is none.
 * @param {Steps} steps
 */
function itemOf(steps) {
  return steps.slice(0, steps.findIndex((step) => typeof step === "number") + 1);
}

/**
 * @param {Field} field
 * @param {Problem[]} problems
 */
function problemsAt({ steps }, problems) {
  const isRead = (/** @type {Problem} */ problem) => problem.operands.includes(String(steps[problem.steps.length]));
  return problems.filter((it) => isUnder(steps, it.steps) && (it.steps.length === steps.length || isRead(it)));
}

/**
 * @param {Field} field
 * @param {Problem[]} problems
 */
function reasonsOf(field, problems) {
  if (field.isMissing) return ["This field needs a value."];
  const own = problemsAt(field, problems).filter((problem) => isOpen(field) || !problem.isWarning);
  const rules = own.map((problem) => problem.message);
  if (!isOpen(field)) return rules;
  const doubts = field.evidence?.doubts.filter((doubt) => doubt !== "warned" || rules.length === 0) ?? [];
  const reasons = [...rules, ...doubts.map((doubt) => SETTINGS.reasons[doubt] ?? doubt)];
  return reasons.length > 0 || SETTINGS.is_sample ? reasons : ["Nobody has checked it yet."];
}

/** @param {Field} field */
function valueView({ value }) {
  if (value === null) return element("span", "value quiet", "not stated");
  if (Array.isArray(value)) return element("span", "value quiet", "no items");
  if (value === "") return element("span", "value quiet", "an empty text");
  return Object.assign(element("span", "value", textOf(value)), { dir: "auto" });
}

class FieldsView {
  /**
   * @param {Work} work
   * @param {(index: number) => void} choose
   * @param {() => void} correct
   */
  constructor(work, choose, correct) {
    this.work = work;
    /** One for each field. */
    this.cells = work.fields.map((field, index) => {
      const isItem = itemOf(field.steps).length > 0;
      const cell = isItem
        ? element("td", "field")
        : element("div", "field", element("span", "name", nameOf(field.steps)));
      cell.append(valueView(field));
      cell.dataset.name = nameOf(field.steps);
      const isBroken = problemsAt(field, work.problems).some((problem) => !problem.isWarning);
      cell.classList.add(isOpen(field) || isBroken ? "open" : (field.decision ?? "unchecked"));
      cell.addEventListener("click", () => choose(index));
      cell.addEventListener("dblclick", correct);
      return cell;
    });
    this.view = element("div", "", ...this.sections());
  }

  /** A field outside the lists stands by itself, and the fields of one list stand in one table. */
  sections() {
    /** @type {Map<string | number, number[]>} */
    const groups = new Map();
    for (const [index, { steps }] of this.work.fields.entries()) {
      const item = itemOf(steps);
      const key = item.length > 0 ? nameOf(item.slice(0, -1)) : index;
      if (!groups.get(key)?.push(index)) groups.set(key, [index]);
    }
    return [...groups].flatMap(([key, own]) => (typeof key === "number" ? this.cells[key] : this.table(key, own)));
  }

  /**
   * @param {string} name
   * @param {number[]} indexes
   */
  table(name, indexes) {
    const { fields } = this.work;
    const depth = itemOf(fields[indexes[0]].steps).length;
    const columnOf = (/** @type {number} */ index) => nameOf(fields[index].steps.slice(depth));
    const columns = [...new Set(indexes.map(columnOf))];
    /** @type {HTMLTableRowElement[]} */
    const rows = [];
    for (const index of indexes) {
      const item = Number(fields[index].steps[depth - 1]);
      rows[item] ??= element("tr", "", element("th", "", String(item + 1)), ...columns.map(() => element("td", "")));
      rows[item].children[1 + columns.indexOf(columnOf(index))].replaceWith(this.cells[index]);
    }
    const head = element("tr", "", ...["", ...columns].map((column) => element("th", "", column)));
    return [element("h3", "", name), element("div", "list", element("table", "", head, ...rows))];
  }

  /**
   * @param {number} index
   * @param {HTMLElement} controls The actions, or an editor.
   */
  point(index, controls) {
    const field = this.work.fields[index];
    this.view.querySelector(".current")?.classList.remove("current");
    this.cells[index].classList.add("current");
    const confidence = field.evidence?.confidence ?? null;
    const state = field.decision ?? (confidence === null ? "" : `${Math.floor(100 * confidence)}% sure`);
    const { description } = field.form.schema;
    byId("chosen").replaceChildren(
      element("div", "head", element("strong", "", nameOf(field.steps)), element("span", "quiet", state)),
      description ? element("p", "quiet", description) : "",
      ...reasonsOf(field, this.work.problems).map((reason) => element("p", "reason", reason)),
      controls,
    );
    this.cells[index].scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** The steps of the fields that are on the screen now. */
  visible() {
    const isVisible = (/** @type {HTMLElement} */ cell) => {
      const { left, top, width, height } = cell.getBoundingClientRect();
      return cell.contains(document.elementFromPoint(left + width / 2, top + height / 2));
    };
    return this.work.fields.filter((_, index) => isVisible(this.cells[index])).map((field) => field.steps);
  }
}

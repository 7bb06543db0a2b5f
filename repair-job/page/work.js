// The person's work on one document: a list of edits, which is replayed, undone and stored.
/* exported Work, nameOf */

/** Its number is the version of the stored edits. */
const STORE = "repair-review-1:";

/** @type {Mark} */
const UNMARKED = { evidence: null, isDoubtful: false, decision: null };

/**
 * As the library writes it: `items[1].price`.
 * @param {Steps} steps
 */
function pathOf(steps) {
  const spelling = (/** @type {string | number} */ step) =>
    typeof step === "string" && /^(?:[^\p{Cc}\s]| )+$/u.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  return steps.map(spelling).join("").replace(/^\./, "");
}

/**
 * For a person, who counts items from 1.
 * @param {Steps} steps
 */
function nameOf(steps) {
  const name = steps.map((step) => (typeof step === "number" ? ` ${step + 1}` : ` › ${step}`)).join("");
  return name.replace(/^ (› )?/, "") || "value";
}

/**
 * A copy of `holder` with another value at `steps`, or for `undefined` with none.
 * @param {Json} holder
 * @param {Steps} steps
 * @param {Json | undefined} value
 * @returns {Json}
 */
function changed(holder, steps, value) {
  if (steps.length === 0) return value ?? null;
  const [step, ...rest] = steps;
  const child = rest.length > 0 ? changed(childOf(holder, step), rest, value) : value;
  if (typeof step === "number") {
    const items = Array.isArray(holder) ? [...holder] : [];
    items.splice(step, 1, ...(child === undefined ? [] : [child]));
    return items;
  }
  const members = new Map(Object.entries(isObject(holder) ? holder : {}));
  if (child === undefined) members.delete(step);
  else members.set(step, child);
  return Object.fromEntries(members);
}

class Work {
  /** @param {Shown} shown */
  constructor(shown) {
    this.shown = shown;
    /** @type {Edit[]} */
    this.edits = [];
    /** @type {Json} */
    this.value = null;
    /** @type {Map<string, Mark>} By the JSON of the steps. */
    this.marks = new Map();
    /** @type {Field[] | null} */
    this.knownFields = null;
    this.load();
  }

  load() {
    try {
      this.edits = parseJson(localStorage.getItem(STORE + this.shown.key) ?? "[]");
    } catch {
      // Storing fails too, and says so.
    }
    this.knownFields = null;
  }

  /** Says whether the browser has kept the edits. */
  store() {
    this.knownFields = null;
    try {
      localStorage.setItem(STORE + this.shown.key, JSON.stringify(this.edits));
      return true;
    } catch {
      return false;
    }
  }

  /** The doubtful ones first. They are worked out only for a document that is opened or edited. */
  get fields() {
    this.knownFields ??= this.replay();
    return this.knownFields;
  }

  /** How many fields wait for a decision. */
  get open() {
    if (this.edits.length === 0) return this.shown.row.fields.filter((field) => field.needs_review).length;
    return this.fields.filter((field) => field.isMissing || (field.isDoubtful && !field.decision)).length;
  }

  get isReviewed() {
    return this.edits.length > 0 && this.open === 0;
  }

  replay() {
    const { row } = this.shown;
    this.value = row.error ? blankOf(formAt(null, []).form) : row.value;
    const byPath = new Map(row.fields.map((evidence) => [evidence.path, evidence]));
    this.marks.clear();
    for (const { steps } of leavesOf(formAt(this.value, []))) {
      const evidence = byPath.get(pathOf(steps)) ?? null;
      // Without evidence, as under a sensitive key, a field is as doubtful as its document.
      const isDoubtful = evidence?.needs_review ?? row.needs_review;
      this.marks.set(JSON.stringify(steps), { evidence, isDoubtful, decision: null });
    }
    for (const edit of this.edits) this.apply(edit);
    const fields = leavesOf(formAt(this.value, [])).map((leaf) => this.field(leaf));
    return [...fields.filter((field) => field.isDoubtful), ...fields.filter((field) => !field.isDoubtful)];
  }

  /**
   * @param {Leaf} leaf
   * @returns {Field}
   */
  field(leaf) {
    const mark = this.marks.get(JSON.stringify(leaf.steps)) ?? UNMARKED;
    const isMissing = leaf.value === null && !leaf.form.isNullable && !leaf.form.isOptional;
    return { ...leaf, ...mark, isMissing };
  }

  /** @param {Edit} edit */
  apply(edit) {
    if (edit.action === "accept all") {
      this.decide([], "accepted");
      return;
    }
    const { steps } = edit;
    const { value, form } = formAt(this.value, steps);
    if (edit.action === "accept") {
      this.decide(steps, "accepted");
    } else if (edit.action === "set") {
      const isLeftOut = edit.value === null && !form.isNullable && form.isOptional;
      this.value = changed(this.value, steps, isLeftOut ? undefined : edit.value);
      this.decide(steps, "corrected");
    } else if (edit.action === "add") {
      const item = [...steps, Array.isArray(value) ? value.length : 0];
      this.value = changed(this.value, item, blankOf(formAt(this.value, item).form));
      this.decide(item, "corrected");
    } else {
      this.remove(steps);
    }
  }

  /**
   * Of every leaf at or under `steps`. To accept a correction leaves it one.
   * @param {Steps} steps
   * @param {"accepted" | "corrected"} decision
   */
  decide(steps, decision) {
    for (const leaf of leavesOf(formAt(this.value, steps))) {
      const key = JSON.stringify(leaf.steps);
      const mark = this.marks.get(key) ?? UNMARKED;
      if (mark.decision !== "corrected") this.marks.set(key, { ...mark, decision });
    }
  }

  /**
   * The later items move up, with their marks.
   * @param {Steps} item
   */
  remove(item) {
    const list = item.slice(0, -1);
    const index = Number(item.at(-1));
    this.value = changed(this.value, item, undefined);
    const marks = [...this.marks];
    this.marks.clear();
    for (const [key, mark] of marks) {
      /** @type {Steps} */
      const steps = JSON.parse(key);
      const own = list.every((step, depth) => steps[depth] === step) ? Number(steps[list.length]) : NaN;
      if (own > index) steps[list.length] = own - 1;
      if (own !== index) this.marks.set(JSON.stringify(steps), mark);
    }
    if (childOf(formAt(this.value, list).value, 0) === null) this.decide(list, "corrected");
  }
}

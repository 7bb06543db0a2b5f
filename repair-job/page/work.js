// The person's work on one document: a list of edits, which is replayed, undone and stored.
/* exported Work, nameOf, isUnder, overlaps */

/** Its number is the version of the stored edits. */
const STORE = "repair-review-1:";

/** @type {Mark} That of a field which an edit has brought, and which nobody has decided yet. */
const UNMARKED = { evidence: null, span: null, isDoubtful: true, decision: null };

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

/**
 * @param {Steps} steps
 * @param {Steps} holder
 */
function isUnder(steps, holder) {
  return holder.every((step, depth) => steps[depth] === step);
}

/**
 * @param {Span} a
 * @param {Span} b
 */
function overlaps(a, b) {
  return a[0] < b[1] && b[0] < a[1];
}

class Work {
  /** @param {Element} script The element that holds the document, before the one with its details. */
  constructor(script) {
    this.script = script;
    /** @type {Shown} */
    this.shown = parseJson(script.textContent ?? "");
    /** @type {Edit[]} */
    this.edits = [];
    /** @type {Json} */
    this.value = null;
    /** @type {Map<string, Mark>} By the JSON of the steps. */
    this.marks = new Map();
    /** @type {Warning[]} The text that no item claims, and that the person has not dealt with. */
    this.unclaimed = [];
    /** @type {{fields: Field[], problems: Problem[]} | null} */
    this.known = null;
    this.load();
  }

  load() {
    try {
      this.edits = parseJson(localStorage.getItem(STORE + this.shown.key) ?? "[]");
    } catch {
      // Storing fails too, and says so.
    }
    this.known = null;
  }

  /** Says whether the browser has kept the edits. */
  store() {
    this.known = null;
    try {
      localStorage.setItem(STORE + this.shown.key, JSON.stringify(this.edits));
      return true;
    } catch {
      return false;
    }
  }

  /** @returns {Details} */
  readDetails() {
    return JSON.parse(this.script.nextElementSibling?.textContent ?? "");
  }

  /** In the schema's order. They are worked out only for a document that is opened or edited. */
  get fields() {
    return (this.known ??= this.replay()).fields;
  }

  get problems() {
    return (this.known ??= this.replay()).problems;
  }

  /** How many things wait for a decision. */
  get open() {
    const { row } = this.shown;
    if (this.edits.length === 0) {
      const doubtful = row.fields.filter((field) => field.needs_review || SETTINGS.is_sample).length;
      return doubtful + row.warnings.filter((warning) => warning.span).length || Number(row.needs_review);
    }
    const broken = this.problems.filter((problem) => !problem.isWarning).length;
    return this.fields.filter(isOpen).length + this.unclaimed.length + broken;
  }

  get isReviewed() {
    return this.edits.length > 0 && this.open === 0;
  }

  replay() {
    const { row } = this.shown;
    const { value, fields } = row.draft ?? row;
    this.value = row.error && !row.draft ? blankOf(formAt(null, []).form) : value;
    this.unclaimed = row.warnings.filter((warning) => warning.span);
    const byPath = new Map(fields.map((evidence) => [evidence.path, evidence]));
    this.marks.clear();
    for (const { steps } of leavesOf(formAt(this.value, []))) {
      const evidence = byPath.get(pathOf(steps)) ?? null;
      // Without evidence, as under a sensitive key, a field is as doubtful as its document.
      const isDoubtful = SETTINGS.is_sample || (evidence?.needs_review ?? row.needs_review);
      this.marks.set(JSON.stringify(steps), { evidence, span: evidence?.span ?? null, isDoubtful, decision: null });
    }
    for (const edit of this.edits) this.apply(edit);
    const leaves = leavesOf(formAt(this.value, [])).map((leaf) => this.field(leaf));
    return { fields: leaves, problems: problemsOf(this.value, [...row.warnings, ...(row.draft?.issues ?? [])]) };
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
    switch (edit.action) {
      case "accept":
        return this.decide(edit.steps, { decision: "accepted" });
      case "accept seen":
        return edit.seen.forEach((steps) => this.decide(steps, { decision: "accepted" }));
      case "set":
        return this.set(edit.steps, edit.value, edit.span ?? null);
      case "add":
        return this.add(edit);
      case "remove":
        return this.remove(edit.steps);
      case "dismiss":
        return this.claim(edit.span);
      // An earlier release stored this, and showed the doubtful fields first.
      case "accept all":
        for (const mark of this.marks.values()) mark.decision ??= mark.isDoubtful ? "accepted" : null;
    }
  }

  /**
   * @param {Steps} steps
   * @param {Json} value
   * @param {Span | null} span
   */
  set(steps, value, span) {
    const { form } = formAt(this.value, steps);
    const isLeftOut = value === null && !form.isNullable && form.isOptional;
    this.value = changed(this.value, steps, isLeftOut ? undefined : value);
    // A new object's members are still to be decided.
    if (!isObject(value)) this.decide(steps, { decision: "corrected", span });
  }

  /** @param {Edit & {action: "add"}} edit */
  add({ steps, index, parts = [], claims }) {
    const { value } = formAt(this.value, steps);
    const items = Array.isArray(value) ? value : [];
    const place = index ?? items.length;
    const item = [...steps, place];
    this.value = changed(this.value, steps, items.toSpliced(place, 0, null));
    this.value = changed(this.value, item, blankOf(formAt(this.value, item).form));
    this.moveMarks(steps, (own) => (own < place ? own : own + 1));
    for (const part of parts) {
      this.value = changed(this.value, [...item, ...part.steps], part.value);
      this.marks.set(JSON.stringify([...item, ...part.steps]), { ...UNMARKED, span: part.span });
    }
    if (claims) this.claim(claims);
  }

  /** @param {Steps} item */
  remove(item) {
    const list = item.slice(0, -1);
    const place = Number(item.at(-1));
    this.value = changed(this.value, item, undefined);
    this.moveMarks(list, (own) => (own === place ? null : own - Number(own > place)));
    if (childOf(formAt(this.value, list).value, 0) === null) this.decide(list, { decision: "corrected" });
  }

  /** @param {Span} span */
  claim(span) {
    this.unclaimed = this.unclaimed.filter((warning) => !(warning.span && overlaps(warning.span, span)));
  }

  /**
   * Of every leaf at or under `steps`. To accept a correction leaves it one.
   * @param {Steps} steps
   * @param {Partial<Mark>} change
   */
  decide(steps, change) {
    for (const leaf of leavesOf(formAt(this.value, steps))) {
      const key = JSON.stringify(leaf.steps);
      const mark = this.marks.get(key) ?? UNMARKED;
      if (mark.decision !== "corrected" || change.decision === "corrected") this.marks.set(key, { ...mark, ...change });
    }
  }

  /**
   * @param {Steps} list
   * @param {(index: number) => number | null} newIndex `null` for an item that is gone.
   */
  moveMarks(list, newIndex) {
    const marks = [...this.marks];
    this.marks.clear();
    for (const [key, mark] of marks) {
      /** @type {Steps} */
      const steps = JSON.parse(key);
      const index = isUnder(steps, list) ? steps[list.length] : undefined;
      const moved = typeof index === "number" ? newIndex(index) : undefined;
      if (moved !== null)
        this.marks.set(JSON.stringify(moved === undefined ? steps : steps.with(list.length, moved)), mark);
    }
  }
}

/** @param {Field} field */
function isOpen(field) {
  return field.isMissing || (field.isDoubtful && !field.decision);
}

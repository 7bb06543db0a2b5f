// The document and the field in hand. All that is on the screen is drawn from these and from the document's edits.
/* exported Desk */

class Desk {
  /** @param {Work} work */
  constructor(work) {
    this.work = work;
    this.index = 0;
    this.showsText = false;
    this.source = new Source(work);
    /** @type {PagesView | TextView} */
    this.viewer = new TextView(this.source);
    /** @type {FieldsView | null} */
    this.fieldsView = null;
    /** @type {Editor | null} */
    this.editor = null;
    /** @type {Set<string>} The JSON of the steps of each field that has been on the screen. */
    this.seen = new Set();
  }

  get field() {
    return this.work.fields[this.index];
  }

  /**
   * Every action goes through this, so that a typed correction is saved or refused, and never dropped.
   * @param {() => void} act
   */
  perform(act) {
    if (this.editor?.close() ?? true) act();
  }

  /** @param {Work} work */
  open(work) {
    this.work = work;
    this.source = new Source(work);
    this.seen.clear();
    documentList.point(work);
    history.replaceState(null, "", `#${encodeURIComponent(work.shown.row.id)}`);
    byId("name").textContent = work.shown.row.id;
    document.body.classList.remove("listing");
    tell("");
    this.drawDocument();
    byId("fields").scrollTop = 0;
    this.drawFields();
    this.choose(Math.max(work.fields.findIndex(isOpen), 0));
  }

  drawDocument() {
    const hasPages = this.source.details.pictures.length > 0;
    const showsPages = hasPages && !this.showsText;
    this.viewer = showsPages ? new PagesView(this.source, () => this.drawChosen()) : new TextView(this.source);
    byId("flip").hidden = !hasPages;
    byId("flip").firstChild?.replaceWith(showsPages ? "Text" : "Page");
    byId("source").replaceChildren(this.viewer.view);
    byId("source").scrollTop = 0;
  }

  flip() {
    this.showsText = !this.showsText;
    this.drawDocument();
    this.choose(this.index);
  }

  drawFields() {
    const choose = (/** @type {number} */ index) => this.perform(() => this.choose(index));
    this.fieldsView = new FieldsView(this.work, choose, () => this.perform(correct));
    byId("fields").replaceChildren(this.fieldsView.view);
    byId("notices").replaceChildren(...this.notices());
  }

  /** What concerns the whole document. */
  notices() {
    const { problems, unclaimed, shown } = this.work;
    const { error, warnings, draft, copy_of } = shown.row;
    // The page works the others out again.
    const fixed = warnings.filter(({ span, rule }) => !span && !(rule && evaluate(rule, {})));
    const about = (/** @type {Problem} */ { steps, message }) =>
      (steps.length > 0 ? `${nameOf(steps)}: ` : "") + message;
    const failure = error && `It got no valid value${draft ? ", and this is its best draft" : ""}: ${error.message}`;
    return [
      ...(failure && !this.work.isReviewed ? [element("p", "notice failed", failure)] : []),
      ...(copy_of ? [element("p", "notice", `This file is equal to ${copy_of}.`)] : []),
      ...problems.map((problem) => element("p", problem.isWarning ? "notice" : "notice failed", about(problem))),
      ...fixed.map((warning) => element("p", "notice", warning.message)),
      ...(unclaimed.length > 1 ? [this.manyUnclaimedNotice(unclaimed.length)] : []),
      ...unclaimed.map((warning) => this.unclaimedNotice(warning)),
    ];
  }

  /** @param {number} count */
  manyUnclaimedNotice(count) {
    const dismiss = () => this.make({ action: "dismiss", span: [0, Number.MAX_SAFE_INTEGER] }, this.field.steps);
    const none = button("None is an item", "", () => this.perform(dismiss));
    return element("div", "notice", `${count} passages may be missed items.`, element("div", "actions", none));
  }

  /** @param {Warning} warning */
  unclaimedNotice(warning) {
    const span = warning.span ?? [0, 0];
    const quote = this.source.textAt(span).replace(/\s+/g, " ");
    const add = button("Add as an item", "", () => this.perform(() => addUnclaimed(warning)));
    const dismiss = button("No item", "", () =>
      this.perform(() => this.make({ action: "dismiss", span }, this.field.steps)),
    );
    const words = element("span", "", `“${quote}” may be missing from ${warning.path || "the list"}.`);
    const notice = element("div", "notice unclaimed", words, element("div", "actions", add, dismiss));
    notice.addEventListener("click", () => this.drawHighlights(span));
    return notice;
  }

  /** @param {number} index */
  choose(index) {
    if (!this.work.fields[index]) return;
    this.noteSeen();
    this.index = index;
    this.editor = null;
    this.drawChosen();
    this.drawHighlights(this.field.span);
    // So that Enter goes to the field, and not to the last button that was clicked.
    byId("source").focus({ preventScroll: true });
  }

  drawChosen() {
    if (this.editor) return;
    const buttons = FIELD_ACTIONS.map(({ key, act, label }) => {
      const text = label();
      return text ? button(text, key, () => this.perform(act)) : "";
    });
    this.fieldsView?.point(this.index, element("div", "actions", ...buttons));
  }

  /** @param {Span | null} current */
  drawHighlights(current) {
    /** @type {Marking[]} */
    const highlights = [];
    for (const warning of this.work.unclaimed) {
      const choose = () => this.perform(() => addUnclaimed(warning));
      if (warning.span) highlights.push({ span: warning.span, kind: "unclaimed", title: "Add as an item", choose });
    }
    for (const [index, field] of this.work.fields.entries()) {
      const choose = () => this.editor ?? this.choose(index);
      const kind = isOpen(field) ? "open" : "sound";
      if (field.span) highlights.push({ span: field.span, kind, title: nameOf(field.steps), choose });
    }
    const chosen = highlights.findLast(({ span }) => span === current);
    this.viewer.highlight(
      chosen ? [...highlights.filter((it) => it !== chosen), { ...chosen, kind: "current" }] : highlights,
    );
    this.viewer.reveal();
  }

  noteSeen() {
    if (this.fieldsView?.work !== this.work || !this.work.known) return;
    for (const steps of this.fieldsView.visible()) this.seen.add(JSON.stringify(steps));
  }

  /**
   * @param {string} text
   * @param {(text: string) => void} save
   */
  edit(text, save) {
    const editor = new Editor(this.field, text, save, () => this.choose(this.index));
    this.editor = editor;
    this.fieldsView?.point(this.index, editor.view);
    editor.focus();
    return editor;
  }

  /**
   * @param {Edit} edit
   * @param {Steps} next
   */
  make(edit, next) {
    editHistory.make(this.work, edit);
    // Later items have moved, so what was seen at their steps was another item.
    if (edit.action === "add" || edit.action === "remove") this.seen.clear();
    this.redraw(next);
  }

  /**
   * Shows the edits, and goes to the first field under `steps`.
   * @param {Steps} steps
   */
  redraw(steps) {
    tell(editHistory.isKept ? "" : "This browser does not keep your work. Save it before you close the page.");
    documentList.update(this.work);
    this.viewer.clearSelection();
    this.drawFields();
    const index = this.work.fields.findIndex((field) => isUnder(field.steps, steps));
    this.choose(index < 0 ? Math.min(this.index, this.work.fields.length - 1) : index);
  }
}

// One history for all documents of this page. Another page that has the same document shares its edits, but not this.
/* exported EditHistory */

const MOST_MOVES = 500;

class EditHistory {
  /** @param {Work[]} works */
  constructor(works) {
    this.works = new Map(works.map((work) => [work.shown.key, work]));
    this.name = `repair-history-1:${location.pathname}`;
    /** @type {{done: Move[], undone: Move[]}} */
    this.moves = { done: [], undone: [] };
    /** Whether the browser has kept all work so far. */
    this.isKept = true;
    try {
      this.moves = parseJson(localStorage.getItem(this.name) ?? JSON.stringify(this.moves));
    } catch {
      this.isKept = false;
    }
  }

  /**
   * @param {Work} work
   * @param {Edit} edit
   */
  make(work, edit) {
    work.edits.push(edit);
    this.moves = { done: [...this.moves.done.slice(-MOST_MOVES), { key: work.shown.key, edit }], undone: [] };
    this.store(work);
  }

  /** Gives what it has undone. Throws why it cannot. */
  undo() {
    const move = this.moves.done.pop();
    const work = move && this.works.get(move.key);
    if (!move || !work) throw new Error("There is nothing to undo.");
    if (JSON.stringify(work.edits.at(-1)) !== JSON.stringify(move.edit)) {
      throw new Error(`${work.shown.row.id} has since been changed on another page, so that step stays.`);
    }
    work.edits.pop();
    this.moves.undone.push(move);
    this.store(work);
    return { work, edit: move.edit };
  }

  /** Gives what it has done again. Throws why it cannot. */
  redo() {
    const move = this.moves.undone.pop();
    const work = move && this.works.get(move.key);
    if (!move || !work) throw new Error("There is nothing to redo.");
    work.edits.push(move.edit);
    this.moves.done.push(move);
    this.store(work);
    return { work, edit: move.edit };
  }

  /**
   * What was undone in a document no longer fits it once another page has changed it.
   * @param {Work} work
   */
  reload(work) {
    work.load();
    this.moves.undone = this.moves.undone.filter((move) => move.key !== work.shown.key);
  }

  /** @param {Work} work */
  store(work) {
    this.isKept = work.store() && this.isKept;
    try {
      localStorage.setItem(this.name, JSON.stringify(this.moves));
    } catch {
      // Undoing still works until the page is closed.
    }
  }
}

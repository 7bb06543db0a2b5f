// The list of documents, with its search, its filter and the progress.
/* exported DocumentList */

class DocumentList {
  /**
   * @param {Work[]} works
   * @param {(work: Work) => void} choose
   */
  constructor(works, choose) {
    this.works = works;
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.onlyOpen = /** @type {HTMLInputElement} */ (byId("only-open"));
    const firstFolder = works.at(0)?.shown.row.id.replace(/[^/\\]*$/, "") ?? "";
    const folder = works.every((work) => work.shown.row.id.startsWith(firstFolder)) ? firstFolder : "";
    /** @type {Map<Work, HTMLElement>} */
    this.tabs = new Map();
    for (const work of works) {
      const { id } = work.shown.row;
      const tab = element("button", "", element("span", "id", id.slice(folder.length)), element("span", "badge"));
      Object.assign(tab, { title: id, tabIndex: -1 }).addEventListener("click", () => choose(work));
      this.tabs.set(work, tab);
      this.drawBadge(work);
    }
    byId("documents").append(...this.tabs.values());
    this.search.addEventListener("input", () => this.filter());
    this.onlyOpen.addEventListener("change", () => this.filter());
    this.drawProgress();
  }

  /** Those that the search and the filter leave. */
  get listed() {
    return this.works.filter((work) => !this.tabs.get(work)?.hidden);
  }

  filter() {
    const sought = this.search.value.trim().toLowerCase();
    for (const [work, tab] of this.tabs) {
      const { row, text } = work.shown;
      const value = work.edits.length > 0 ? work.value : row.value;
      const isFound = !sought || [row.id, text ?? "", textOf(value)].some((it) => it.toLowerCase().includes(sought));
      tab.hidden = !isFound || (this.onlyOpen.checked && work.open === 0);
    }
  }

  /** @param {Work} work */
  point(work) {
    byId("documents").querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.tabs.get(work)?.setAttribute("aria-current", "true");
    this.tabs.get(work)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Work} work */
  update(work) {
    this.drawBadge(work);
    this.drawProgress();
    if (this.onlyOpen.checked) this.filter();
  }

  /** @param {Work} work */
  drawBadge(work) {
    const { error, reviewed } = work.shown.row;
    let badge = element("span", "badge");
    if (error && work.edits.length === 0) badge = element("span", "badge failed", "failed");
    else if (work.open > 0) badge = element("span", "badge open", String(work.open));
    else if (work.isReviewed || reviewed) badge = element("span", "badge accepted", "✓");
    this.tabs.get(work)?.lastChild?.replaceWith(badge);
  }

  drawProgress() {
    const open = this.works.filter((work) => work.open > 0).length;
    const reviewed = this.works.filter((work) => work.isReviewed).length;
    byId("progress").textContent = `${open} of ${this.works.length} open, ${reviewed} reviewed`;
    Object.assign(byId("meter"), { value: reviewed, max: Math.max(1, reviewed + open) });
  }
}

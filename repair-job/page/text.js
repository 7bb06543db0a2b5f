// The text that the model was given, with each value marked in place.
/* exported TextView */

class TextView {
  /** @param {Source} source */
  constructor(source) {
    this.source = source;
    this.view = Object.assign(element("div", "text"), { dir: "auto" });
  }

  /** @returns {Selected | null} */
  get selected() {
    const selection = getSelection();
    const range = selection?.rangeCount ? selection.getRangeAt(0) : null;
    if (!range || !this.view.contains(range.commonAncestorContainer) || String(range).trim() === "") return null;
    const before = new Range();
    before.setStart(this.view, 0);
    before.setEnd(range.startContainer, range.startOffset);
    const [start, length] = [before, range].map((part) => new TextEncoder().encode(String(part)).length);
    return { text: String(range), span: [start, start + length] };
  }

  clearSelection() {
    if (this.selected) getSelection()?.removeAllRanges();
  }

  /** @param {Marking[]} highlights They may overlap, and the last of them then shows. */
  highlight(highlights) {
    const edges = highlights.flatMap(({ span }) => span).filter((edge) => edge < this.source.bytes.length);
    const cuts = [...new Set([0, this.source.bytes.length, ...edges])].sort((a, b) => a - b);
    const pieces = cuts.slice(1).map((end, index) => {
      const text = this.source.textAt([cuts[index], end]);
      const top = highlights.findLast(({ span }) => overlaps(span, [cuts[index], end]));
      if (!top) return text;
      const mark = Object.assign(element("mark", top.kind, text), { title: top.title });
      mark.addEventListener("click", () => this.selected ?? top.choose());
      return mark;
    });
    this.view.replaceChildren(...pieces);
  }

  async reveal() {
    this.view.querySelector(".current")?.scrollIntoView({ block: "center" });
  }
}

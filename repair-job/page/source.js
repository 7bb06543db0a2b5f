// The document, with its values marked in place.
/* exported SourceView */

class SourceView {
  /** @param {(evidence: Evidence) => void} choose */
  constructor(choose) {
    this.choose = choose;
    /** @type {Map<Evidence, HTMLElement[]>} Values may overlap, so each has its pieces. */
    this.pieces = new Map();
  }

  /** @param {Shown} shown */
  show(shown) {
    this.pieces.clear();
    byId("source").replaceChildren(
      shown.text === null ? this.file(shown.file) : this.text(shown.text, shown.row.fields),
    );
    byId("source").scrollTop = 0;
  }

  /** @param {string | null} url */
  file(url) {
    if (url === null) return element("p", "quiet", "This file could not be read.");
    if (url.startsWith("data:image/")) return Object.assign(element("img", ""), { src: url, alt: "The document" });
    const link = Object.assign(element("a", "", "Save it to read it."), { href: url, download: "scan.pdf" });
    return element("p", "quiet", "This PDF has no text, so the model got the file. ", link);
  }

  /**
   * @param {string} text
   * @param {Evidence[]} fields
   */
  text(text, fields) {
    // Spans count the bytes of UTF-8, and JavaScript's strings do not.
    const bytes = new TextEncoder().encode(text);
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    /** @type {Map<number, Evidence[]>} */
    const starting = new Map([
      [0, []],
      [bytes.length, []],
    ]);
    for (const field of fields) {
      if (!field.span || field.span[1] > bytes.length) continue;
      const [start, end] = field.span;
      starting.set(start, [...(starting.get(start) ?? []), field]);
      starting.set(end, starting.get(end) ?? []);
      this.pieces.set(field, []);
    }
    const cuts = [...starting.keys()].sort((a, b) => a - b);
    const view = element("div", "text");
    view.dir = "auto";
    /** @type {Evidence[]} */
    let open = [];
    for (const [index, start] of cuts.slice(0, -1).entries()) {
      open = [...open, ...(starting.get(start) ?? [])].filter((field) => Number(field.span?.[1]) > start);
      const piece = decoder.decode(bytes.subarray(start, cuts[index + 1]));
      view.append(open.length > 0 ? this.mark(piece, open) : piece);
    }
    return view;
  }

  /**
   * @param {string} text
   * @param {Evidence[]} fields
   */
  mark(text, fields) {
    const mark = element("mark", "", text);
    mark.title = fields.map((field) => field.path).join(", ");
    mark.addEventListener("click", () => this.choose(fields[fields.length - 1]));
    for (const field of fields) this.pieces.get(field)?.push(mark);
    return mark;
  }

  /** @param {Field[]} fields */
  colour(fields) {
    for (const piece of [...this.pieces.values()].flat()) piece.className = "gone";
    for (const field of fields.filter((it) => it.decision !== "corrected").reverse()) {
      const isOpen = field.isDoubtful && !field.decision;
      for (const piece of this.piecesOf(field)) piece.className = isOpen ? "doubtful" : "";
    }
  }

  /** @param {Field} field */
  point(field) {
    for (const piece of byId("source").querySelectorAll(".current")) piece.classList.remove("current");
    for (const piece of this.piecesOf(field)) piece.classList.add("current");
    this.piecesOf(field)[0]?.scrollIntoView({ block: "center" });
  }

  /** @param {Field} field */
  piecesOf(field) {
    return (field.evidence && this.pieces.get(field.evidence)) ?? [];
  }
}

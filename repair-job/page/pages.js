// The drawn pages of a PDF or a scan, with a box on each value. Dragging over words selects them.
/* exported PagesView */

/**
 * @param {string} className
 * @param {Edges} edges
 */
function boxAt(className, [left, top, right, bottom]) {
  const box = element("div", className);
  box.style.inset = [top, 1 - right, 1 - bottom, left].map((edge) => `${100 * edge}%`).join(" ");
  return box;
}

/**
 * One box for each run of words on a line.
 * @param {Word[]} words
 */
function runsOf(words) {
  /** @type {{page: number, edges: Edges}[]} */
  const runs = [];
  for (const [, , page, [left, top, right, bottom]] of words) {
    const last = runs.at(-1);
    const isOnLine = last?.page === page && top < last.edges[3] && last.edges[1] < bottom && left >= last.edges[0];
    if (isOnLine) last.edges = [last.edges[0], Math.min(last.edges[1], top), right, Math.max(last.edges[3], bottom)];
    else runs.push({ page, edges: [left, top, right, bottom] });
  }
  return runs;
}

class PagesView {
  /**
   * @param {Source} source
   * @param {() => void} onSelect
   */
  constructor(source, onSelect) {
    this.source = source;
    this.onSelect = onSelect;
    /** @type {Word[]} */
    this.chosenWords = [];
    this.pages = source.details.pictures.map((url, index) => this.page(url, index + 1));
    this.view = element("div", "pages", ...this.pages);
    // A box has its place only once the pictures above it have their heights.
    this.loaded = Promise.allSettled([...this.view.querySelectorAll("img")].map((picture) => picture.decode()));
  }

  /**
   * @param {string} url
   * @param {number} number
   */
  page(url, number) {
    const picture = Object.assign(element("img", ""), { src: url, alt: `Page ${number}`, draggable: false });
    const page = element("div", "page", picture);
    const pointOf = (/** @type {MouseEvent} */ { clientX, clientY }) => {
      const { left, top, width, height } = page.getBoundingClientRect();
      return [(clientX - left) / width, (clientY - top) / height];
    };
    page.addEventListener("mousedown", (down) => {
      const [x, y] = pointOf(down);
      const drag = new AbortController();
      const select = (/** @type {MouseEvent} */ event) => {
        const [toX, toY] = pointOf(event);
        this.select(number, [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)]);
      };
      const isOnBox = down.target instanceof Element && down.target.matches(".box");
      if (isOnBox) this.clearSelection();
      else select(down);
      const hasMoved = (/** @type {MouseEvent} */ event) => Math.hypot(event.x - down.x, event.y - down.y) > 3;
      addEventListener("mousemove", (event) => hasMoved(event) && select(event), { signal: drag.signal });
      addEventListener("mouseup", () => drag.abort(), { signal: drag.signal });
    });
    return page;
  }

  /**
   * @param {number} number
   * @param {Edges} area
   */
  select(number, [left, top, right, bottom]) {
    const isTouched = (/** @type {Word} */ [, , page, own]) =>
      page === number && own[0] <= right && left <= own[2] && own[1] <= bottom && top <= own[3];
    this.clearSelection();
    this.chosenWords = this.source.details.words.filter(isTouched);
    for (const { edges } of runsOf(this.chosenWords)) this.pages[number - 1].append(boxAt("selected", edges));
    this.onSelect();
  }

  clearSelection() {
    this.chosenWords = [];
    for (const box of this.view.querySelectorAll(".selected")) box.remove();
  }

  /** @returns {Selected | null} */
  get selected() {
    const words = this.chosenWords;
    if (words.length === 0) return null;
    const gapBefore = (/** @type {number} */ index) => (index > 0 && words[index - 1][1] < words[index][0] ? " " : "");
    const text = words.map(([start, end], index) => gapBefore(index) + this.source.textAt([start, end])).join("");
    return { text, span: [words[0][0], words[words.length - 1][1]] };
  }

  /** @param {Marking[]} highlights */
  highlight(highlights) {
    for (const box of this.view.querySelectorAll(".box")) box.remove();
    for (const { span, kind, title, choose } of highlights) {
      const words = this.source.details.words.filter(([start, end]) => overlaps([start, end], span));
      for (const { page, edges } of runsOf(words)) {
        const box = Object.assign(boxAt(`box ${kind}`, edges), { title });
        box.addEventListener("click", () => this.selected ?? choose());
        this.pages[page - 1]?.append(box);
      }
    }
  }

  async reveal() {
    await this.loaded;
    this.view.querySelector(".current")?.scrollIntoView({ block: "center", inline: "nearest" });
  }
}

// From words, typed or selected, to a field's value. The library has read the document's numbers and dates beforehand.
/* exported Source, textOf */

/** @param {Json} value */
function textOf(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** @param {string} text */
function folded(text) {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

/** @param {Form} form */
function isNumeric(form) {
  return form.type === "integer" || form.type === "number";
}

/** @param {Figure} figure */
function isDate(figure) {
  return /\d-/.test(figure.readings[0] ?? "");
}

/** The document in hand. */
class Source {
  /** @param {Work} work */
  constructor(work) {
    this.details = work.readDetails();
    // Spans count the bytes of UTF-8, and JavaScript's strings do not.
    this.bytes = new TextEncoder().encode(work.shown.text ?? "");
  }

  /** @param {Span} span */
  textAt([start, end]) {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(this.bytes.subarray(start, end));
  }

  /** @param {Span} span */
  figuresIn(span) {
    return this.details.figures.filter((figure) => overlaps([figure.span.start, figure.span.end], span));
  }

  /**
   * Throws what is wrong with the words.
   * @param {string} written
   * @param {Form} form
   * @param {Span} [span] Where they were selected.
   * @returns {Json}
   */
  read(written, form, span) {
    const text = written.trim();
    if (text === "" && (form.isNullable || form.isOptional)) return null;
    if (text === "" && form.type !== "string") throw new Error("This field needs a value.");
    if (form.choices) return this.choice(text, form.choices);
    if (isNumeric(form) || form.schema.format === "date") return this.figure(text, form, span);
    if (form.type === "string") return span ? text.replace(/\s+/g, " ") : text;
    try {
      return parseJson(text);
    } catch {
      return text;
    }
  }

  /**
   * @param {string} text
   * @param {Json[]} choices
   */
  choice(text, choices) {
    const exact = choices.filter((choice) => textOf(choice) === text);
    const found = exact.length > 0 ? exact : choices.filter((choice) => folded(textOf(choice)) === folded(text));
    if (found.length !== 1) throw new Error(`“${text}” is none of the choices.`);
    return found[0];
  }

  /**
   * @param {string} text
   * @param {Form} form
   * @param {Span} [span]
   * @returns {Json}
   */
  figure(text, form, span) {
    const plain = { integer: /^-?\d+$/, number: /^-?\d+(\.\d+)?$/ }[form.type] ?? /^\d+-\d\d-\d\d$/;
    const valueOf = (/** @type {string} */ digits) =>
      isNumeric(form) ? parseJson(digits.replace(/^(-?)0+(?=\d)/, "$1")) : digits;
    if (!span && plain.test(text)) return valueOf(text);
    const isWritten = (/** @type {Figure} */ { span }) => this.textAt([span.start, span.end]).trim() === text;
    const figures = span ? this.figuresIn(span) : this.details.figures.filter(isWritten);
    const fitting = figures.filter((figure) => isDate(figure) !== isNumeric(form));
    // "1 234" is one number or two, and the selection says which.
    const whole = fitting.filter(isWritten);
    const all = (whole.length > 0 ? whole : fitting).flatMap((figure) => figure.readings);
    const readings = [...new Set(all.filter((reading) => plain.test(reading)))];
    if (readings.length === 1) return valueOf(readings[0]);
    if (readings.length > 1) throw new Error(`This may be ${readings.join(" or ")}. Type the one that is meant.`);
    if (plain.test(text)) return valueOf(text);
    const example = { integer: "a whole number as 25000", number: "a number as 1234.50" }[form.type];
    throw new Error(`Write ${example ?? "a date as 2025-03-04"}, or as the document has it.`);
  }

  /**
   * The fields of an item in this text. Figures go to the fields that a neighbour has, in the same order.
   * @param {Span} span
   * @param {Field[]} neighbour The fields of another item of the list.
   * @param {number} depth How many steps lead to an item.
   * @returns {ItemPart[]}
   */
  itemIn(span, neighbour, depth) {
    const placed = neighbour.filter((field) => field.span).sort((a, b) => Number(a.span?.[0]) - Number(b.span?.[0]));
    const figures = this.figuresIn(span);
    /** @type {ItemPart[]} */
    const parts = [];
    let end = Infinity;
    // From the right, since a description may hold figures of its own.
    for (const { steps, form } of placed.toReversed()) {
      if (!isNumeric(form) && form.schema.format !== "date") continue;
      const isFirst = steps === placed[0].steps && placed.length > 1;
      const free = figures.filter((figure) => figure.span.end <= end && isDate(figure) !== isNumeric(form));
      const figure = isFirst ? free.at(0) : free.at(-1);
      if (!figure) continue;
      end = figure.span.start;
      /** @type {Span} */
      const own = [figure.span.start, figure.span.end];
      try {
        parts.push({ steps: steps.slice(depth), value: this.figure(this.textAt(own), form, own), span: own });
      } catch {
        // The field stays open.
      }
    }
    const named = placed.find(({ form }) => form.type === "string" && !form.choices && !form.schema.format);
    const cuts = [span[0], ...parts.toReversed().flatMap((part) => part.span), span[1]];
    const gaps = cuts.flatMap((cut, index) => (index % 2 === 0 ? [/** @type {Span} */ ([cut, cuts[index + 1]])] : []));
    const letters = (/** @type {Span} */ gap) => folded(this.textAt(gap)).length;
    const longest = gaps.reduce((best, gap) => (letters(gap) > letters(best) ? gap : best));
    if (named && letters(longest) > 0) {
      const value = this.textAt(longest)
        .replace(/\s+/g, " ")
        .replace(/^[\s,:;]+|[\s\p{Sc},:;]+$/gu, "");
      parts.push({ steps: named.steps.slice(depth), value, span: longest });
    }
    return parts;
  }
}

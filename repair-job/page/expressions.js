// Works out a rule across fields, such as `total == sum(lines[].amount) + tax`, as the library does.
/* exported evaluate */

const TOKEN = /\d[\d.]*(?:e\d+)?|[\p{L}_][\p{L}\p{N}_]*|`[^`]*`|"[^"]*"|'[^']*'|[=!<>]=|&&|\|\||\[\s*\]|\S/gu;
/** The loosest first. */
const OPERATORS = [["||"], ["&&"], ["==", "!=", "<=", ">=", "<", ">"], ["+", "-"], ["*", "/", "%"]];
const DAY = 86_400_000;

/** @type {Record<string, (...terms: number[]) => number>} */
const ARITHMETIC = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  abs: Math.abs,
  round: (a) => Math.sign(a) * Math.round(Math.abs(a)),
  floor: Math.floor,
  ceil: Math.ceil,
  min: Math.min,
  max: Math.max,
};

/**
 * A date counts in days, and a decimal may be a string.
 * @param {Term} term
 */
function numberIn(term) {
  if (typeof term === "string" && /^\d{4}-\d\d-\d\d/.test(term)) return Date.parse(term) / DAY;
  return typeof term === "number" || (typeof term === "string" && term !== "") ? Number(term) : NaN;
}

/** The items that `[]` stands for, unlike a list that is a field's value. */
class Items extends Array {}

/**
 * Applies an operation item by item where an operand is a run of items.
 * @param {Term[]} terms
 * @param {(...terms: Term[]) => Term} operation
 * @returns {Term}
 */
function forEachItem(terms, operation) {
  const items = terms.find((term) => term instanceof Items);
  if (!(items instanceof Items)) return operation(...terms);
  const at = (/** @type {number} */ index) => terms.map((term) => (term instanceof Items ? term[index] : term));
  return items.map((_, index) => forEachItem(at(index), operation));
}

class Evaluation {
  /**
   * @param {string} text
   * @param {Json} object
   */
  constructor(text, object) {
    const [condition, tolerance] = text.split(/,\s*tolerance\s*=/);
    /** @type {string[]} */
    this.tokens = condition.match(TOKEN) ?? [];
    this.tolerance = Number(tolerance ?? 0);
    this.object = object;
    /** @type {Set<string>} */
    this.operands = new Set();
    /** @type {number[]} What the two sides of the last comparison came to. */
    this.sides = [];
  }

  /** @param {string} token */
  takes(token) {
    return this.tokens[0]?.replace(/\s/g, "") === token && this.tokens.shift() !== undefined;
  }

  /** @returns {Term} */
  binary(level = 0) {
    if (level === OPERATORS.length) return this.operand();
    let left = this.binary(level + 1);
    while (OPERATORS[level].includes(this.tokens[0])) {
      const operator = String(this.tokens.shift());
      left = forEachItem([left, this.binary(level + 1)], (a, b) => this.combine(operator, a, b));
    }
    return left;
  }

  /**
   * @param {string} operator
   * @param {Term} a
   * @param {Term} b
   * @returns {Term}
   */
  combine(operator, a, b) {
    if (operator === "||" || operator === "&&") {
      const decisive = operator === "||";
      if (a === decisive || b === decisive) return decisive;
      return a === undefined || b === undefined ? undefined : !decisive;
    }
    if (a === null || b === null) return ((a ?? null) === (b ?? null)) === (operator === "==");
    if (a === undefined || b === undefined) return undefined;
    const [x, y] = [a, b].map(numberIn);
    if (operator in ARITHMETIC) return ARITHMETIC[operator](x, y);
    const areNumbers = !Number.isNaN(x - y);
    // Only the library knows how lists, objects and an enum's words compare.
    const isOrderOfWords = !areNumbers && /[<>]/.test(operator) && !/^\d/.test(String(a));
    if (isOrderOfWords || typeof a === "object" || Number.isNaN(this.tolerance)) return undefined;
    this.sides = typeof a === "number" && typeof b === "number" ? [a, b] : [];
    const isEqual = areNumbers ? Math.abs(x - y) <= this.tolerance + 1e-12 * Math.max(1, Math.abs(x)) : a === b;
    if (isEqual) return operator.includes("=") && operator !== "!=";
    return operator === "!=" || (operator !== "==" && (areNumbers ? x < y : a < b) === operator.startsWith("<"));
  }

  /** @returns {Term} */
  operand() {
    const token = this.tokens.shift() ?? "";
    if (token === "-") return forEachItem([this.operand()], (term) => this.combine("-", 0, term));
    if (token === "!") return forEachItem([this.operand()], (term) => (term === undefined ? term : !term));
    if (token === "(") return this.arguments()[0];
    if (/^["']/.test(token)) return token.slice(1, -1);
    if (/^(\d|true$|false$|null$)/.test(token)) return /^\d/.test(token) ? Number(token) : JSON.parse(token);
    if (!/^[\p{L}_`]/u.test(token)) throw new SyntaxError(token);
    return this.takes("(") ? this.call(token, this.arguments()) : this.field(token);
  }

  arguments() {
    const terms = [this.binary()];
    while (this.takes(",")) terms.push(this.binary());
    if (!this.takes(")")) throw new SyntaxError(this.tokens[0]);
    return terms;
  }

  /** @param {string} first */
  field(first) {
    const member = (/** @type {Term} */ holder, /** @type {string} */ key) =>
      childOf(/** @type {Json} */ (holder ?? null), key.replaceAll("`", "")) ?? undefined;
    this.operands.add(first.replaceAll("`", ""));
    /** @type {Term} */
    let term = member(this.object, first);
    for (;;) {
      if (this.takes("[]")) {
        term = forEachItem([term], (list) => (Array.isArray(list) ? Items.from(list, (it) => it ?? undefined) : list));
      } else if (this.takes(".")) {
        const key = this.tokens.shift() ?? "";
        term = forEachItem([term], (holder) => member(holder, key));
      } else {
        return term;
      }
    }
  }

  /**
   * @param {string} name
   * @param {Term[]} terms
   * @returns {Term}
   */
  call(name, terms) {
    const fold = new Map([
      ["sum", { operator: "+", start: /** @type {Term} */ (0) }],
      ["all", { operator: "&&", start: true }],
      ["any", { operator: "||", start: false }],
    ]).get(name);
    if (fold) {
      const items = /** @type {unknown[]} */ ([terms[0]]).flat(Infinity);
      return /** @type {Term[]} */ (items).reduce((all, item) => this.combine(fold.operator, all, item), fold.start);
    }
    if (name !== "len" && !Object.hasOwn(ARITHMETIC, name)) throw new SyntaxError(name);
    return forEachItem(terms, (...own) => {
      if (own.includes(undefined)) return undefined;
      return name === "len" ? [.../** @type {string} */ (own[0])].length : ARITHMETIC[name](...own.map(numberIn));
    });
  }
}

/**
 * `null` for a rule in Rust that is more than such an expression.
 * @param {string} text
 * @param {Json} object
 */
function evaluate(text, object) {
  const evaluation = new Evaluation(text, object);
  try {
    const isBroken = evaluation.binary() === false;
    return evaluation.tokens.length > 0
      ? null
      : { isBroken, operands: [...evaluation.operands], sides: evaluation.sides };
  } catch {
    return null;
  }
}

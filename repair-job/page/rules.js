// Holds a value to its schema, and to its rules across fields.
/* exported problemsOf, refusalOf */

// The validator writes to the schema that it is given.
const validator = new JsonSchemaLibrary.Validator(JSON.parse(JSON.stringify(SETTINGS.schema)), "2020-12", false);

/** These only say that something inside them has failed. */
const HOLDERS = /^(\$ref|allOf|anyOf|if|items|prefixItems|\w*[pP]roperties|false)$/;

/** @type {Record<string, (limit: string) => string>} */
const DEMANDS = {
  minimum: (limit) => `It must be at least ${limit}.`,
  maximum: (limit) => `It must be at most ${limit}.`,
  exclusiveMinimum: (limit) => `It must be more than ${limit}.`,
  exclusiveMaximum: (limit) => `It must be less than ${limit}.`,
  multipleOf: (limit) => `It must be a multiple of ${limit}.`,
  minLength: (limit) => `It must have at least ${limit} characters.`,
  maxLength: (limit) => `It must have at most ${limit} characters.`,
  minItems: (limit) => `It must have at least ${limit} items.`,
  maxItems: (limit) => `It must have at most ${limit} items.`,
  pattern: (limit) => `It must match the pattern ${limit}.`,
  format: (limit) => (limit === "date" ? "It must be a date, such as 2025-03-04." : `It must be a valid ${limit}.`),
};

/**
 * @param {Json} root
 * @param {string} pointer
 */
function stepsOf(root, pointer) {
  /** @type {Steps} */
  const steps = [];
  for (const key of decodeURI(pointer).split("/").slice(1)) {
    const isIndex = Array.isArray(formAt(root, steps).value);
    steps.push(isIndex ? Number(key) : key.replaceAll("~1", "/").replaceAll("~0", "~"));
  }
  return steps;
}

/**
 * A field that still lacks its value is no problem here, since it is open anyway.
 * @param {Json} root
 * @returns {Problem[]}
 */
function schemaProblems(root) {
  const { errors } = validator.validate(JSON.parse(JSON.stringify(root)));
  const isTelling = (/** @type {(typeof errors)[0]} */ { keyword, error }) =>
    !HOLDERS.test(keyword) && !(keyword === "type" && error.includes('"null"')) && keyword !== "required";
  const problems = errors.filter(isTelling).flatMap(({ instanceLocation, keyword, error }) => {
    const { steps, value, form } = formAt(root, stepsOf(root, instanceLocation));
    const limit = /** @type {Record<string, unknown>} */ (form.schema)[keyword];
    const message = (limit !== undefined && DEMANDS[keyword]?.(String(limit))) || error;
    return value === null ? [] : { steps, message, operands: [], isWarning: false };
  });
  // Each variant of a union may give its own.
  return [...new Map(problems.reverse().map((problem) => [JSON.stringify(problem.steps), problem])).values()].reverse();
}

/**
 * @param {string} rule
 * @param {Leaf} object
 * @param {boolean} isWarning
 * @returns {Problem[]}
 */
function problemsWith(rule, { steps, value }, isWarning) {
  const result = evaluate(rule, value);
  if (!result?.isBroken) return [];
  const sides = result.sides.map((side) => Number(side.toPrecision(12)));
  const figures = sides.length > 0 ? ` Its two sides come to ${sides.join(" and ")}.` : "";
  return [{ steps, message: `The rule “${rule}” does not hold.${figures}`, operands: result.operands, isWarning }];
}

/**
 * @param {Json} root
 * @param {Warning[]} warnings The library's own, for the rules of a Rust type that the schema has no place for.
 * @returns {Problem[]}
 */
function problemsOf(root, warnings) {
  const problems = schemaProblems(root);
  const holders = leavesOf(formAt(root, [])).flatMap(({ steps }) => steps.map((_, depth) => steps.slice(0, depth)));
  const objects = [...new Map(holders.map((steps) => [JSON.stringify(steps), steps])).values()];
  for (const object of objects.map((steps) => formAt(root, steps)).filter(({ value }) => isObject(value))) {
    const { "x-cross": demanded = [], "x-warn": warned = [] } = object.form.schema;
    problems.push(...[demanded].flat().flatMap((rule) => problemsWith(rule, object, false)));
    const own = [demanded, warned].flat();
    const isHere = (/** @type {Warning} */ { path }) =>
      [[], ...Object.keys(object.value ?? {})].some((key) => pathOf(object.steps.concat(key)) === path);
    const ofRust = own.length > 0 ? [] : warnings.filter(isHere).flatMap((warning) => warning.rule ?? []);
    problems.push(...[warned, ofRust].flat().flatMap((rule) => problemsWith(rule, object, true)));
  }
  return problems;
}

/**
 * Why the schema does not take this value at this place, or `null` if it does.
 * @param {Json} root
 * @param {Steps} steps
 * @param {Json} value
 */
function refusalOf(root, steps, value) {
  const problems = schemaProblems(changed(root, steps, value));
  return problems.find((problem) => isUnder(problem.steps, steps))?.message ?? null;
}

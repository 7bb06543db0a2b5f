"use strict";
// The schema, as far as an editor needs it.
/* exported SETTINGS, parseJson, isObject, formAt, leavesOf, blankOf */

/**
 * Keeps the digits of an integer that is too long for a JavaScript number.
 * @param {string} text
 */
function parseJson(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, context) => {
    const isTooLong = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isTooLong && JSON.rawJSON && context?.source ? JSON.rawJSON(context.source) : value;
  });
}

/** @type {Settings} */
const SETTINGS = parseJson(document.querySelector("script.settings")?.textContent ?? "");

/** References may run in a circle. */
const MOST_DEPTH = 16;

/**
 * @param {Json | undefined} value
 * @returns {value is {[key: string]: Json}}
 */
function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON?.(value);
}

/** @param {Json} value */
function typeOf(value) {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  if (isObject(value)) return "object";
  return typeof value === "object" ? "number" : typeof value;
}

/**
 * @param {string} reference
 * @returns {JsonSchema}
 */
function target(reference) {
  /** @type {any} */
  let schema = SETTINGS.schema;
  for (const step of decodeURIComponent(reference).split("/").slice(1)) {
    schema = schema?.[step.replaceAll("~1", "/").replaceAll("~0", "~")];
  }
  return schema ?? {};
}

/**
 * @param {JsonSchema} outer
 * @param {JsonSchema} inner
 * @returns {JsonSchema}
 */
function merged(outer, inner) {
  const both = { ...inner, ...outer };
  if (outer.properties && inner.properties) both.properties = { ...outer.properties, ...inner.properties };
  for (const rules of /** @type {const} */ (["x-cross", "x-warn"])) {
    if (outer[rules] && inner[rules]) both[rules] = [outer[rules], inner[rules]].flat();
  }
  if (outer.required && inner.required) both.required = [...outer.required, ...inner.required];
  return both;
}

/**
 * The plain schemas that this one allows, each of one type.
 * @param {JsonSchema} schema
 * @returns {JsonSchema[]}
 */
function variantsOf(schema, depth = 0) {
  if (depth > MOST_DEPTH) return [{}];
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  const demands = (allOf ?? []).map((part) => [part]);
  if ($ref) demands.push([target($ref)]);
  if (anyOf) demands.push(anyOf);
  if (oneOf) demands.push(oneOf);
  /** @type {JsonSchema[]} */
  let variants = [own];
  for (const options of demands) {
    const inner = options.flatMap((option) => variantsOf(option, depth + 1));
    variants = variants.flatMap((outer) => inner.map((variant) => merged(outer, variant)));
  }
  return variants.flatMap((variant) => {
    if (Array.isArray(variant.type)) return variant.type.map((type) => ({ ...variant, type }));
    return variant.properties && !variant.type ? { ...variant, type: "object" } : variant;
  });
}

/** @param {JsonSchema} schema */
function choicesOf(schema) {
  return schema.const === undefined ? schema.enum : [schema.const];
}

/**
 * How badly an object fits a variant of a union.
 * @param {JsonSchema} schema
 * @param {{[key: string]: Json}} object
 */
function misfits(schema, object) {
  const isWrong = (/** @type {string} */ key) => {
    const property = schema.properties?.[key];
    return !property || choicesOf(property)?.includes(object[key]) === false;
  };
  return Object.keys(object).filter(isWrong).length;
}

/**
 * @param {JsonSchema} schema
 * @param {Json} value
 * @param {boolean} isOptional
 * @returns {Form}
 */
function formOf(schema, value, isOptional) {
  const variants = variantsOf(schema);
  const isNullable = variants.some((it) => it.type === "null" || (!it.type && (choicesOf(it)?.includes(null) ?? true)));
  const stated = variants.filter((variant) => variant.type !== "null");
  const fitting = stated.filter((variant) => String(variant.type).replace("integer", "number") === typeOf(value));
  if (isObject(value)) fitting.sort((a, b) => misfits(a, value) - misfits(b, value));
  const chosen = fitting[0] ?? stated[0] ?? {};
  const isChoice = stated.length > 0 && stated.every(choicesOf);
  const listed = isChoice ? stated.flatMap((it) => choicesOf(it) ?? []).filter((choice) => choice !== null) : null;
  const choices = listed ?? (chosen.type === "boolean" ? [true, false] : null);
  return { schema: chosen, type: String(chosen.type ?? "any"), choices, isNullable, isOptional };
}

/**
 * @param {Form} holder
 * @param {string | number} step
 * @param {Json} value
 */
function childForm(holder, step, value) {
  const { properties = {}, required = [], additionalProperties, items, prefixItems } = holder.schema;
  if (typeof step === "number") return formOf(prefixItems?.[step] ?? items ?? {}, value, false);
  const other = typeof additionalProperties === "object" ? additionalProperties : {};
  return formOf(Object.hasOwn(properties, step) ? properties[step] : other, value, !required.includes(step));
}

/**
 * @param {Json} holder
 * @param {string | number} step
 * @returns {Json}
 */
function childOf(holder, step) {
  if (Array.isArray(holder)) return holder[Number(step)] ?? null;
  return isObject(holder) && Object.hasOwn(holder, step) ? holder[step] : null;
}

/**
 * @param {Json} root
 * @param {Steps} steps
 * @returns {Leaf}
 */
function formAt(root, steps) {
  let value = root;
  let form = formOf(SETTINGS.schema, value, false);
  for (const step of steps) {
    value = childOf(value, step);
    form = childForm(form, step, value);
  }
  return { steps, value, form };
}

/**
 * In the schema's order. A key that is absent counts as a null.
 * @param {Leaf} place
 * @returns {Leaf[]}
 */
function leavesOf(place) {
  const { steps, value, form } = place;
  /** @type {Steps} */
  let children = [];
  if (Array.isArray(value)) children = [...value.keys()];
  if (isObject(value)) children = [...new Set([...Object.keys(form.schema.properties ?? {}), ...Object.keys(value)])];
  if (children.length === 0) return [place];
  return children.flatMap((step) => {
    const child = childOf(value, step);
    return leavesOf({ steps: [...steps, step], value: child, form: childForm(form, step, child) });
  });
}

/**
 * A value to fill in: it has the keys that it must have, and nothing in them.
 * @param {Form} form
 * @returns {Json}
 */
function blankOf(form, depth = 0) {
  if (form.type === "array") return [];
  if (form.choices?.length === 1) return form.choices[0];
  if (form.type !== "object" || depth > MOST_DEPTH) return null;
  const members = (form.schema.required ?? []).map((key) => {
    const child = childForm(form, key, null);
    return [key, child.isNullable && child.type !== "array" ? null : blankOf(child, depth + 1)];
  });
  return Object.fromEntries(members);
}

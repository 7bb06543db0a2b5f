// A field beside its document, with the reasons to look at it.
/* exported fieldView, noticesOf */

/** @type {Record<string, string>} */
const REASONS = {
  not_in_input: "The document does not say this, at least not in these words.",
  repaired: "The model changed this when it was asked again.",
  removed: "The model's value was taken out, since the document does not seem to hold it.",
  warned: "It breaks a rule of the schema.",
  disputed: "The model's answers disagree on it.",
  unlikely: "The model is not sure of it.",
};

/** @param {Field} field */
function reasonsOf(field) {
  if (field.isMissing) return ["This field needs a value."];
  if (!field.isDoubtful || field.decision) return [];
  const reasons = field.evidence?.doubts.map((doubt) => REASONS[doubt] ?? doubt) ?? [];
  return reasons.length > 0 ? reasons : ["Nothing shows that it is right."];
}

/** @param {Field} field */
function valueView({ value }) {
  if (value === null) return element("div", "value quiet", "not stated");
  if (Array.isArray(value)) return element("div", "value quiet", "no items");
  if (value === "") return element("div", "value quiet", "an empty text");
  return Object.assign(element("div", "value", textOf(value)), { dir: "auto" });
}

/** @param {Field} field */
function fieldView(field) {
  const reasons = reasonsOf(field);
  const decision = field.isMissing ? null : field.decision;
  const confidence = field.evidence?.confidence ?? null;
  const state = decision ?? (confidence === null ? "" : `${Math.floor(100 * confidence)}% sure`);
  const head = element("div", "head", element("span", "name", nameOf(field.steps)), element("span", "state", state));
  const view = element("div", `field ${decision ?? ""}`, head, valueView(field));
  view.classList.toggle("doubtful", reasons.length > 0);
  view.append(...reasons.map((reason) => element("p", "reason", reason)));
  if (field.form.schema.description) view.append(element("p", "description", field.form.schema.description));
  return view;
}

/**
 * What concerns the whole document.
 * @param {Shown} shown
 */
function noticesOf({ row, text }) {
  const notices = row.warnings.map((warning) => element("p", "notice", warning.message));
  if (row.error) notices.unshift(element("p", "notice failed", `It got no value: ${row.error.message}`));
  if (text === null) notices.push(element("p", "notice", "A document without text cannot be saved as a labelled row."));
  return notices;
}

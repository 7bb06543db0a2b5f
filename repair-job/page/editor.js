// Corrects one field, by its type.
/* exported editor, textOf */

/** @param {Json} value */
function textOf(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * Throws what is wrong with the text.
 * @param {string} text
 * @param {Form} form
 * @returns {Json}
 */
function numberOf(text, form) {
  // "25.000" may mean 25 or 25000, so a whole number takes no mark at all.
  if (form.type === "integer" && !/^-?\d+$/.test(text)) throw new Error("Write a whole number in digits alone: 25000.");
  if (!/^-?\d+(\.\d+)?$/.test(text)) throw new Error("Write digits, with a point for decimals: 1234.50.");
  const { minimum = -Infinity, maximum = Infinity } = form.schema;
  if (Number(text) < minimum) throw new Error(`It must be at least ${minimum}.`);
  if (Number(text) > maximum) throw new Error(`It must be at most ${maximum}.`);
  return parseJson(text.replace(/^(-?)0+(?=\d)/, "$1"));
}

/**
 * Throws what is wrong with the text.
 * @param {string} text
 * @param {Form} form
 * @returns {Json}
 */
function valueFrom(text, form) {
  if (text === "" && (form.isNullable || form.isOptional)) return null;
  if (text === "" && form.type !== "string") throw new Error("This field needs a value.");
  if (form.choices) return form.choices[Number(text)];
  if (form.type === "integer" || form.type === "number") return numberOf(text, form);
  if (form.type === "string") return text;
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

/**
 * @param {Field} field
 * @param {string} selected The part of the document that the person has selected.
 */
function controlFor({ value, form }, selected) {
  if (form.choices) {
    const options = form.choices.map(
      (choice, index) => new Option(textOf(choice), String(index), false, choice === value),
    );
    if (form.isNullable || form.isOptional) options.push(new Option("not stated", "", false, value === null));
    return element("select", "", ...options);
  }
  const text = value === null ? "" : textOf(value);
  if (form.schema.format === "date") return Object.assign(element("input", ""), { type: "date", value: text });
  const shown = selected || text;
  return Object.assign(shown.includes("\n") ? element("textarea", "") : element("input", ""), { value: shown });
}

/**
 * @param {Field} field
 * @param {(value: Json) => void} save
 * @param {() => void} cancel
 */
function editor(field, save, cancel) {
  const selection = getSelection();
  const control = controlFor(
    field,
    byId("source").contains(selection?.anchorNode ?? null) ? String(selection).trim() : "",
  );
  control.ariaLabel = nameOf(field.steps);
  const problem = element("p", "problem");
  problem.role = "alert";
  const submit = () => {
    try {
      if (control.validity.badInput) throw new Error("The date is not whole.");
      save(valueFrom(control.value.trim(), field.form));
    } catch (error) {
      problem.textContent = error instanceof Error ? error.message : "";
    }
  };
  const actions = element("div", "actions", button("Correct", "↵", submit), button("Cancel", "Esc", cancel));
  const view = element("div", "editor", control, problem, actions);
  view.addEventListener("click", (event) => event.stopPropagation());
  view.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.key === "Escape") cancel();
    if (event.key === "Enter" && event.target === control && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      submit();
    }
  });
  const focus = () => {
    control.focus();
    if (!(control instanceof HTMLSelectElement)) control.select();
  };
  return { view, focus };
}

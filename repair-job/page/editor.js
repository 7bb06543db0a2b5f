// Corrects one field, by its type. What is typed stays until it is saved or cancelled.
/* exported Editor */

/**
 * @param {Field} field
 * @param {string} text
 */
function controlFor({ form }, text) {
  if (!form.choices) {
    return Object.assign(text.includes("\n") ? element("textarea", "") : element("input", ""), { value: text });
  }
  const options = form.choices.map(textOf).map((choice) => new Option(choice, choice, false, choice === text));
  if (form.isNullable || form.isOptional) options.push(new Option("not stated", "", false, text === ""));
  return element("select", "", ...options);
}

class Editor {
  /**
   * @param {Field} field
   * @param {string} text What it starts with.
   * @param {(text: string) => void} save Throws what is wrong with the text.
   * @param {() => void} cancel
   */
  constructor(field, text, save, cancel) {
    this.save = save;
    this.cancel = cancel;
    this.control = controlFor(field, text);
    this.control.ariaLabel = nameOf(field.steps);
    this.start = this.control.value;
    this.problem = Object.assign(element("p", "problem"), { role: "alert" });
    const submit = button("Correct", "↵", () => this.submit());
    this.view = element(
      "div",
      "editor",
      this.control,
      this.problem,
      element("div", "actions", submit, button("Cancel", "Esc", cancel)),
    );
  }

  focus() {
    this.control.focus();
    if (!(this.control instanceof HTMLSelectElement)) this.control.select();
  }

  /** Says whether the text was taken. */
  submit() {
    try {
      this.save(this.control.value);
      return true;
    } catch (error) {
      this.refuse(error);
      return false;
    }
  }

  /** @param {unknown} error */
  refuse(error) {
    this.problem.textContent = error instanceof Error ? error.message : "";
    this.control.focus();
  }

  /** Before any other action. Says whether that may go ahead. */
  close() {
    if (this.control.value !== this.start) return this.submit();
    this.cancel();
    return true;
  }

  /**
   * Takes every key, wherever the focus has gone meanwhile.
   * @param {KeyboardEvent} event
   */
  press(event) {
    const isForButton = event.target instanceof HTMLButtonElement && this.view.contains(event.target);
    if (event.key === "Escape") {
      this.cancel();
    } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing && !isForButton) {
      event.preventDefault();
      if (!event.repeat) this.submit();
    } else if (event.key.length === 1 && !isForButton && !event.ctrlKey && !event.metaKey) {
      this.control.focus();
    }
  }
}

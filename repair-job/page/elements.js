// Elements are made only here, and a string given to them is always text.
/* exported element, button, onPress, byId, tell */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * A double click counts once, even where the first click has put another button in this one's place.
 * @param {HTMLElement} target
 * @param {() => void} act
 */
function onPress(target, act) {
  // The selection in the document must outlast the click.
  target.addEventListener("mousedown", (event) => event.preventDefault());
  target.addEventListener("dblclick", (event) => event.stopPropagation());
  target.addEventListener("click", (event) => {
    event.stopPropagation();
    if (event.detail <= 1) act();
  });
}

/**
 * @param {string} label
 * @param {string} key
 * @param {() => void} act
 */
function button(label, key, act) {
  const made = element("button", "", label, key && element("kbd", "", key));
  made.type = "button";
  onPress(made, act);
  return made;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} message */
function tell(message) {
  byId("message").textContent = message;
}

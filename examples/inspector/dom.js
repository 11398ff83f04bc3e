// DOM helpers. Text is inserted only as text nodes, so a path in a pack cannot inject markup.

/* exported getElement, createFieldList, createCard, createPathLabel */

// The number of trailing characters that stay visible when a label is too long.
const NAME_SUFFIX_LENGTH = 14;
const DIRECTORY_SUFFIX_LENGTH = 22;

/** @typedef {Node | string | null} Child */
/** @typedef {Record<string, string | number | boolean | object>} ElementProperties */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function getElement(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new TypeError(`#${id} is not an ${type.name}`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {ElementProperties} properties Attributes, `on...` event listeners, and a `style` object.
 * @param {...(Child | Child[])} children
 */
function createElement(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/** @param {{label: string, value: string | number, field: string}[]} rows `field` is the key in `info --json`. */
function createFieldList(rows) {
  const list = createElement("dl");
  for (const { label, value, field } of rows) {
    const definition = createElement("dd", { "data-field": field }, String(value));
    list.append(createElement("div", {}, createElement("dt", {}, label), definition));
  }
  return list;
}

/**
 * @param {string} title
 * @param {...Child} children
 */
function createCard(title, ...children) {
  return createElement("section", { class: "card" }, createElement("h2", {}, title), children);
}

/**
 * Returns a label that overflows with an ellipsis in the middle, because paths often differ only at one end.
 * @param {string} className
 * @param {string} text
 * @param {number} suffixLength
 */
function createElidedLabel(className, text, suffixLength) {
  const characters = [...text];
  // A prefix narrower than the ellipsis would be clipped without one.
  const splitIndex = characters.length > suffixLength + 2 ? characters.length - suffixLength : 0;
  const prefix = createElement("span", {}, characters.slice(0, splitIndex).join(""));
  const suffix = createElement("span", {}, characters.slice(splitIndex).join(""));
  return createElement("span", { class: `elided ${className}` }, prefix, suffix);
}

/** @param {string} path */
function createPathLabel(path) {
  const { directory, name } = splitPath(path);
  return createElement(
    "span",
    { class: "path-label", title: path },
    createElidedLabel("directory", directory, DIRECTORY_SUFFIX_LENGTH),
    createElidedLabel("name", name, NAME_SUFFIX_LENGTH),
  );
}

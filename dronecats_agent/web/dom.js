// Finding and making elements. Text is only ever set as text, never as HTML.

/** @typedef {Record<string, string | number | boolean>} Attributes */
/** @typedef {Node | string | null | undefined | false} Child */

/**
 * Return the element with this id.
 * @template {Element} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [kind] Its class, if the caller needs more than an HTMLElement.
 * @returns {T}
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`The page has no #${id}`);
  return /** @type {T} */ (/** @type {Element} */ (element));
}

/**
 * Make an HTML element. Children that are null, undefined or false are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * Make an SVG element, as `html` makes an HTML one.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  setChildren(element, children);
  return element;
}

/**
 * Replace an element's children, leaving out those that are null, undefined or false.
 * @param {Element} element
 * @param {Child[]} children
 */
export function setChildren(element, children) {
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
}

/**
 * Set an element's text. The same text is left alone, so that the user's selection stays.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Give a list these options. Those that it has are reused, so that it stays open and scrolled.
 * @param {HTMLSelectElement | HTMLDataListElement} list
 * @param {string[]} values
 * @param {string[]} labels
 */
export function setOptions(list, values, labels = values) {
  const options = [...list.options];
  values.forEach((value, index) => {
    const option = options[index] ?? list.appendChild(new Option());
    if (option.getAttribute("value") !== value) option.value = value;
    setText(option, labels[index]);
  });
  for (const option of options.slice(values.length)) option.remove();
}

/**
 * Return "1 step" or "2 steps".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

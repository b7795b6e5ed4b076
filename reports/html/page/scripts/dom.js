// Building blocks. Text only ever enters the page as a text node or an attribute, so markup in a name stays text.

/** @import { Attributes, Child, ElementOf } from "./types.js" */

const SVG = "http://www.w3.org/2000/svg";

/**
 * One that the page's template has.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function embedded(id) {
  return JSON.parse(byId(id).textContent);
}

/** @param {HTMLElement | SVGElement} node @param {(object | Child)[]} parts */
function fill(node, parts) {
  const attributes = parts[0]?.constructor === Object && parts.shift();
  for (const [name, value] of Object.entries(attributes || {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") for (const [key, item] of Object.entries(value)) node.style.setProperty(key, `${item}`);
    else if (value !== undefined && value !== null) node.setAttribute(name, value);
  }
  node.append(...present(/** @type {Child[]} */ (parts)));
}

/** @param {Child} child @returns {(Node | string)[]} */
function present(child) {
  return Array.isArray(child) ? child.flatMap(present) : child ? [child] : [];
}

/**
 * `tag` may carry classes, as in "p.note", and attributes may come before the children. Empty children are dropped.
 * @template {string} Tag
 * @param {Tag} tag
 * @param {[(Attributes<ElementOf<Tag>> | Child)?, ...Child[]]} parts
 */
export function el(tag, ...parts) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  fill(node, parts);
  node.classList.add(...classes);
  return /** @type {ElementOf<Tag>} */ (node);
}

/** @param {string} tag @param {[object | Child, ...Child[]]} parts */
export function svg(tag, ...parts) {
  const node = document.createElementNS(SVG, tag);
  fill(node, parts);
  return node;
}

/** @param {ParentNode} node @param {string} selector @returns {HTMLElement[]} */
export function all(node, selector) {
  return Array.from(node.querySelectorAll(selector));
}

export function focused() {
  return /** @type {HTMLElement} */ (document.activeElement ?? document.body);
}

/**
 * The keyboard stays on the element with the same `data-focus`.
 * @param {Element} node
 * @param {...Child} children
 */
export function replace(node, ...children) {
  const name = node.contains(focused()) && focused().dataset.focus;
  node.replaceChildren(...present(children));
  const heir = name ? all(node, "[data-focus]").find((one) => one.dataset.focus === name) : undefined;
  heir?.focus({ preventScroll: true });
  if (heir instanceof HTMLInputElement && heir.type === "search") heir.selectionStart = heir.value.length;
}

/** @param {string} text */
export function announce(text) {
  byId("announcer").textContent = text;
}

// Elements are only ever given text, never markup, so nothing that a client sent can act on the page.

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function typed(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return typed(id, HTMLElement);
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {(Node | string)[]} children
 */
export function button(className, action, ...children) {
  const element = el('button', className, ...children);
  element.addEventListener('click', action);
  return element;
}

/**
 * @param {string[]} headings
 * @param {(Node | string)[][]} rows
 */
export function table(headings, rows) {
  return el('table', '',
    el('thead', '', el('tr', '', ...headings.map((text) => el('th', '', text)))),
    el('tbody', '', ...rows.map((cells) => el('tr', '', ...cells.map((cell) => el('td', '', cell))))));
}

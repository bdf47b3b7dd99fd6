// Text reaches the page only through `make` and `textContent`, so none of it can become markup.

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @template {HTMLElement} Kind @param {string} id @param {new () => Kind} kind */
function byId(id, kind) {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`the page has no ${id}`);
}

/** The engine's sentences have their code between backticks.
 * @param {string} text */
function prose(text) {
  const parts = text.replace(/^\p{Ll}(?=\p{Ll}* )/u, (first) => first.toUpperCase()).split(/`([^`]+)`/);
  return parts.map((part, at) => (at % 2 ? make("code", {}, part) : part));
}

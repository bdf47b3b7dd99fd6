"use strict";
// Users' text reaches a page only through `make` and `textContent`, so none of it can become markup.

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]} */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {number | null | undefined} value */
function digits(value) {
  const precision = Math.abs(value ?? 0) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 1 };
  return value?.toLocaleString("en", precision) ?? "";
}

// The settings and strings that the server put in the page.

import { element, find } from "./dom.js";

/** @type {import("../types.js").Settings} */
export const settings = JSON.parse(find("#settings").textContent ?? "");

let strings = settings.text;

/** @param {import("../types.js").Strings | null} own A test's own wording, or null for the study's. */
export function useStrings(own) {
  strings = own ?? settings.text;
}

/**
 * @param {string} key
 * @param {Record<string, string | number>} values
 */
export function text(key, values = {}) {
  if (!(key in strings.plain)) throw new Error(`There is no string called ${key}.`);
  return strings.plain[key].replace(/\{(\w+)\}/g, (whole, name) => String(values[name] ?? whole));
}

/** @param {string} html Rendered by the server, which escapes what the study wrote. */
export function markup(html) {
  return Object.assign(element("div"), { innerHTML: html });
}

/** @param {string} key */
export function paragraphs(key) {
  const html = strings.html[key];
  return html ? markup(html) : element("p", {}, text(key));
}

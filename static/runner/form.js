import { element, find } from "./dom.js";
import { decimalMark, readNumber } from "./numbers.js";
import { markup, text } from "./settings.js";
import { forget, load, save, saveInHistory } from "./storage.js";
import { partTitle, show, showProgress } from "./view.js";

/** @import {Part} from "../types.js" */
/** @typedef {{index: number, count: number, questions: HTMLElement[]}} Page */

const QUESTIONS_A_PAGE = 10;
const TICK_SEPARATOR = "|";

/**
 * @param {Part} part
 * @param {string} html Its unanswered questions, each marked with its position.
 * @returns {Page[]}
 */
export function formPages(part, html) {
  const all = /** @type {HTMLElement[]} */ ([...markup(html).children]);
  const pageOf = (/** @type {HTMLElement} */ question) =>
    Math.floor((positionOf(question) - part.first_position) / QUESTIONS_A_PAGE);
  const count = Math.ceil(part.most_trials / QUESTIONS_A_PAGE);
  return Array.from({ length: count }, (_, index) => ({
    index,
    count,
    questions: all.filter((each) => pageOf(each) === index),
  }));
}

/** @param {HTMLElement} question */
export const positionOf = (question) => Number(question.dataset.position);

/**
 * Show one page of questions until it is validly filled in.
 * @param {string} address The sitting's path.
 * @param {Part} part
 * @param {Page} page
 * @returns {Promise<{responses: Map<number, string>, forgetDraft: () => void}>}
 */
export function askPage(address, part, { index, count, questions }) {
  const heading = element("h1", { tabindex: "-1" }, partTitle(part, "questions_title"));
  const next = element("p", { class: "actions" }, element("button", { id: "next" }, text("continue")));
  const form = element("form", { class: "card", novalidate: "", autocomplete: "off" });
  form.append(heading, markup(part.instructions));
  if (count > 1) form.append(element("p", { class: "aside" }, text("page", { number: index + 1, count })));
  form.append(...questions, next);
  showProgress(index / count);
  show("form", form);
  heading.focus();
  const forgetDraft = saveDraft(form, `facematch:draft:${address}`);
  for (const question of questions)
    question.addEventListener("input", () => (find(".complaint", question).textContent = ""));

  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const given = new FormData(form);
      const responses = new Map();
      const faulty = questions.filter((question) => {
        const { response, complaint = "" } = read(inputOf(question), given);
        responses.set(positionOf(question), response);
        find(".complaint", question).textContent = complaint;
        return complaint;
      });
      if (!faulty.length) return resolve({ responses, forgetDraft });
      inputOf(faulty[0]).focus({ preventScroll: true });
      faulty[0].scrollIntoView({ block: "center" });
    });
  });
}

/**
 * Restore what was typed before a reload, and note each change. The tab's history serves where storage is blocked.
 * @param {HTMLFormElement} form
 * @param {string} key
 * @returns {() => void} Forgets the draft.
 */
function saveDraft(form, key) {
  const kept = load(key) ?? history.state?.draft ?? {};
  const fields = /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("input, textarea"));
  for (const field of [...fields].filter(({ name }) => name in kept)) {
    const typed = String(kept[field.name]);
    if (field.type === "checkbox") field.checked = typed.split(TICK_SEPARATOR).includes(field.value);
    else if (field.type === "radio") field.checked = typed === field.value;
    else field.value = typed;
  }
  form.addEventListener("input", () => {
    const given = new FormData(form);
    const draft = Object.fromEntries([...given.keys()].map((name) => [name, typedUnder(name, given)]));
    if (!save(key, draft)) saveInHistory("draft", draft);
  });
  return () => forget(key);
}

/**
 * @param {string} name
 * @param {FormData} given
 */
const typedUnder = (name, given) => given.getAll(name).join(TICK_SEPARATOR);

/** @param {HTMLElement} question */
const inputOf = (question) => /** @type {HTMLInputElement} */ (find("input, textarea", question));

/**
 * Return a question's answer as it is stored, or what is wrong with it.
 * @param {HTMLInputElement} input
 * @param {FormData} given
 * @returns {{response?: string, complaint?: string}}
 */
function read(input, given) {
  // Half an emoji or a null cannot be stored.
  const response = typedUnder(input.name, given)
    .replace(/[\0\p{Surrogate}]/gu, "")
    .replace(/^[\s\p{Cc}]+|[\s\p{Cc}]+$/gu, "");
  if (!response) return input.required ? { complaint: text("answer_needed") } : { response };
  if (input.dataset.number) return readNumeric(response, input.dataset);
  return input.type === "checkbox" || input.validity.valid
    ? { response }
    : { complaint: text("answer_invalid") };
}

/**
 * @param {string} typed
 * @param {DOMStringMap} limits
 */
function readNumeric(typed, { number, low, high }) {
  const mark = decimalMark(document.documentElement.lang);
  const spelt = (/** @type {unknown} */ value) => String(Number(value)).replace(".", mark);
  const refuse = (/** @type {string} */ key, values = {}) => ({
    complaint: `${text("answer_invalid")} ${text(key, values)}`,
  });
  const [response, other] = readNumber(typed, mark);
  if (!response) return refuse("number_needed");
  if (other) return refuse("number_ambiguous", { one: spelt(response), other });
  if (number === "whole" && response.includes(".")) return refuse("number_whole");
  if (!(Number(response) < Number(low) || Number(response) > Number(high))) return { response };
  const key = low && high ? "number_between" : low ? "number_at_least" : "number_at_most";
  return refuse(key, { low: spelt(low), high: spelt(high) });
}

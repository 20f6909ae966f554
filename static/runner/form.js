import { element, find } from "./dom.js";
import { markup, text } from "./settings.js";
import { forget, keep, recall } from "./storage.js";
import { partTitle, show, showProgress } from "./view.js";

/** @import {Part} from "../types.js" */
/** @typedef {{index: number, count: number, questions: HTMLElement[]}} Page */

const QUESTIONS_A_PAGE = 10;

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
  const forgetDraft = keepDraft(form, `facematch:draft:${address}`);
  for (const question of questions)
    question.addEventListener("input", () => (find(".complaint", question).textContent = ""));

  return new Promise((resolve) => {
    // The second click of a double click would skip a page of optional questions.
    next.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const given = new FormData(form);
      const responses = new Map(questions.map((question) => [positionOf(question), read(question, given)]));
      const faulty = questions.filter((question) => complain(question, responses.get(positionOf(question))));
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
function keepDraft(form, key) {
  for (const [name, value] of Object.entries(recall(key) ?? history.state?.draft ?? {})) {
    const field = /** @type {HTMLInputElement | null} */ (form.elements.namedItem(name));
    if (field) field.value = value;
  }
  form.addEventListener("input", () => {
    const draft = Object.fromEntries(new FormData(form));
    if (!keep(key, draft)) history.replaceState({ draft }, "");
  });
  return () => forget(key);
}

/** @param {HTMLElement} question */
const inputOf = (question) => /** @type {HTMLInputElement} */ (find("input, textarea", question));

/**
 * @param {HTMLElement} question
 * @param {FormData} given
 */
function read(question, given) {
  const value = String(given.get(String(positionOf(question))) ?? "");
  // A number field also takes 1e3 and .5; half an emoji or a null cannot be stored.
  if (inputOf(question).type === "number" && value) return String(Number(value));
  return value.replace(/[\0\p{Surrogate}]/gu, "").replace(/^[\s\p{Cc}]+|[\s\p{Cc}]+$/gu, "");
}

/**
 * @param {HTMLElement} question
 * @param {string} response
 * @returns {boolean} Whether there was cause to.
 */
function complain(question, response = "") {
  const input = inputOf(question);
  const oddNumber = input.type === "number" && !/^(-?\d{1,15}(\.\d{1,20})?)?$/.test(response);
  const missing = input.required && !response && !input.validity.badInput;
  const faulty = missing || oddNumber || !input.validity.valid;
  find(".complaint", question).textContent = faulty ? text(missing ? "answer_needed" : "answer_invalid") : "";
  return faulty;
}

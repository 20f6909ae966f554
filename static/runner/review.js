// A test whose pairs can be visited in any order, and whose answers can be changed until they are submitted.

import { Controls, ratedChoice } from "./controls.js";
import { element } from "./dom.js";
import { paragraphs, text } from "./settings.js";
import { Stage } from "./stage.js";
import { pause, show, showProgress } from "./view.js";
import { makeZoomable } from "./zoom.js";

/** @import {Choice, Trial} from "../types.js" */
/**
 * @typedef {{ratings: Map<number, number>, scale: number | null,
 *   images: (position: number) => Promise<HTMLImageElement[] | null>,
 *   revise: (position: number, rating: number) => Promise<void>}} Context
 */

/**
 * @param {Trial[]} pages
 * @param {Context} context
 * @returns {Promise<Map<number, Choice> | null>} The submitted answers; null if the pictures are gone.
 */
export async function review(pages, context) {
  const { ratings } = context;
  const firstUnrated = () => pages.findIndex(({ position }) => !ratings.has(position));
  for (let at = Math.max(firstUnrated(), 0); ; ) {
    const images = await context.images(pages[at].position);
    if (!images) return null;
    const wanted = await visit(pages, at, images, context);
    if (wanted < pages.length) at = wanted;
    else if (firstUnrated() >= 0) at = firstUnrated();
    else if (await confirmed()) break;
  }
  return new Map(pages.map(({ position }) => [position, ratedChoice(Number(ratings.get(position)))]));
}

function confirmed() {
  const back = element("button", { class: "quiet", id: "go-back" }, text("review_back"));
  const goneBack = new Promise((resolve) => back.addEventListener("click", () => resolve(false)));
  const content = [paragraphs("review_confirm"), element("p", {}, back)];
  return Promise.race([
    goneBack,
    pause(text("review_confirm_title"), content, text("review_submit")).then(() => true),
  ]);
}

/**
 * @param {Trial[]} pages
 * @param {number} at
 * @param {HTMLImageElement[]} images
 * @param {Context} context
 * @returns {Promise<number>} The page to go to; one past the last asks to submit.
 */
function visit(pages, at, images, { ratings, scale, revise }) {
  const { position, screen } = pages[at];
  const stage = new Stage(images, screen);
  const controls = new Controls(screen.control);
  const numbers = pages.map((_, index) => element("button", {}, String(index + 1)));
  const last = at === pages.length - 1;
  const next = element("button", { id: "next-pair" }, text(last ? "review_finish" : "review_next"));
  numbers[at].setAttribute("aria-current", "page");
  const mark = () => {
    for (const [index, button] of numbers.entries()) {
      const rated = ratings.has(pages[index].position);
      button.classList.toggle("rated", rated);
      button.ariaLabel = text(rated ? "review_rated" : "review_unrated", { number: index + 1 });
    }
    for (const { value, button } of controls.options)
      button.ariaPressed = String(Number(value) === ratings.get(position));
    showProgress(pages.filter((page) => ratings.has(page.position)).length / pages.length);
  };
  const navigation = element("nav", { class: "pages", "aria-label": text("progress") }, ...numbers);
  stage.root.classList.add("review");
  stage.root.append(controls.root, element("div", { class: "tools" }, makeZoomable(stage), navigation, next));
  const signal = show("response", stage.root);
  mark();
  stage.fit(scale);
  addEventListener("resize", () => stage.fit(scale), { signal });
  let saved = Promise.resolve();
  controls.onChoice(signal, ({ rating }) => {
    if (rating === ratings.get(position)) return;
    ratings.set(position, Number(rating));
    mark();
    saved = revise(position, Number(rating));
  });
  return new Promise((resolve) => {
    for (const [index, button] of [...numbers, next].entries()) {
      button.addEventListener("click", () => saved.then(() => resolve(button === next ? at + 1 : index)));
    }
  });
}

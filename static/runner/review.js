// A test whose pairs can be visited in any order, and whose answers can be changed until they are submitted.

import { Controls, ratedChoice } from "./controls.js";
import { element } from "./dom.js";
import { makeZoomable } from "./gestures.js";
import { checkIn } from "./network.js";
import { paragraphs, text } from "./settings.js";
import { countResizes, leastSize, Stage } from "./stage.js";
import { pause, showProgress } from "./view.js";

/** @import {Choice, Revision, Showing, Trial} from "../types.js" */
/**
 * @typedef {{revisions: Revision[], images: (position: number) => Promise<HTMLImageElement[] | null>,
 *   revise: (revision: Showing & {position: number, rating: number}) => Promise<void>}} Context
 * @typedef {{pages: Trial[], ratings: Map<number, number>, showings: Map<number, Showing>,
 *   revise: Context["revise"]}} Progress Ratings and showings are by position.
 */

/**
 * Let the participant rate and revisit the pairs until they submit.
 * @param {Trial[]} pages
 * @param {Context} context
 * @returns {Promise<Map<number, Choice & Showing> | null>} The submitted answers; null if the pictures are gone.
 */
export async function review(pages, { revisions, images: load, revise }) {
  /** @type {Progress} */
  const progress = { pages, ratings: new Map(), showings: new Map(), revise };
  const { ratings, showings } = progress;
  for (const { position, rating, face_height_px, face_height_mm, resizes } of revisions) {
    ratings.set(position, rating);
    showings.set(position, { face_height_px, face_height_mm, resizes });
  }
  const unrated = () => [...pages.keys()].filter((index) => !ratings.has(pages[index].position));
  let notice = "";
  for (let at = unrated()[0] ?? 0; ; ) {
    const images = await load(pages[at].position);
    if (!images) return null;
    const wanted = await visit(progress, at, new Stage(images, pages[at].screen), notice);
    checkIn();
    const gaps = wanted < pages.length ? [] : unrated();
    notice = gaps.length ? text("review_gaps", { pairs: gaps.map((index) => index + 1).join(", ") }) : "";
    if (wanted < pages.length || gaps.length) at = gaps[0] ?? wanted;
    else if (await confirmed()) break;
  }
  const answer = (/** @type {number} */ at) => ({
    ...showings.get(at),
    ...ratedChoice(Number(ratings.get(at))),
  });
  return new Map(pages.map(({ position }) => [position, answer(position)]));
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
 * Show one pair until the participant leaves it.
 * @param {Progress} progress
 * @param {number} at
 * @param {Stage} stage
 * @param {string} notice Why they were brought here, if they did not ask to be.
 * @returns {Promise<number>} The page to go to; one past the last asks to submit.
 */
async function visit({ pages, ratings, showings, revise }, at, stage, notice) {
  const { position, screen } = pages[at];
  const controls = new Controls(screen.control, stage);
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
  stage.root.append(element("div", { class: "tools" }, makeZoomable(stage), navigation, next));
  if (notice) stage.root.prepend(element("p", { class: "notice", role: "alert" }, notice));
  await stage.makeRoom();
  const signal = stage.present("response");
  mark();
  const earlier = showings.get(position);
  const resizedBefore = countResizes() - (earlier?.resizes ?? 0);
  const showing = () => ({ ...leastSize(earlier, stage.size), resizes: countResizes() - resizedBefore });
  signal.addEventListener("abort", () => showings.set(position, showing()));
  let saved = Promise.resolve();
  controls.onChoice(signal, ({ rating }) => {
    if (rating === ratings.get(position)) return;
    ratings.set(position, Number(rating));
    mark();
    saved = revise({ position, rating: Number(rating), ...showing() });
  });
  return new Promise((resolve) => {
    for (const [index, button] of [...numbers, next].entries()) {
      button.addEventListener("click", () => saved.then(() => resolve(button === next ? at + 1 : index)));
    }
  });
}

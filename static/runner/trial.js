import { Controls } from "./controls.js";
import { element } from "./dom.js";
import { expose, rounded } from "./exposure.js";
import { pauseToResume } from "./pacing.js";
import { Stage } from "./stage.js";
import { show, waitFor } from "./view.js";

/** @import {Looks} from "./looks.js" */
/** @import {Answer, Choice, Screen} from "../types.js" */
/** @typedef {Omit<Answer, "position" | "tab">} Outcome */
/** @typedef {{choice?: Choice, onsetAt?: number}} Viewing Filled in if it could be answered while it showed. */

const MOST_STARTS = 2;

/** @param {import("../types.js").Look} look */
export const isSpent = (look) => look.finished || look.starts >= MOST_STARTS;

/**
 * A display that goes by itself, then the response screen, unless it was answered meanwhile.
 * @param {Screen} screen
 * @param {HTMLImageElement[]} images
 * @param {{looks: Looks, scale: number | null, afterPause: boolean}} context
 * @returns {Promise<Outcome>}
 */
export async function timedTrial(screen, images, { looks, scale, afterPause }) {
  /** @type {Viewing | undefined} Of the showing that ran to its end on this page. */
  let viewing;
  while (!isSpent(looks.current)) {
    const { wasLong } = await waitFor(looks.start(afterPause), "saving");
    if (wasLong) await pauseToResume();
    viewing = await showOnce(screen, new Stage(images, screen), looks, scale);
    if (!viewing) await pauseToResume();
  }
  const { position: _, starts, finished, ...showing } = looks.current;
  const account = { ...showing, interruptions: starts - Number(finished) };
  if (screen.control.type === "none") return { ...account, response: "" };
  if (viewing?.choice) return { ...account, ...viewing.choice };
  const controls = new Controls(screen.control);
  // Buttons that were there during the display stay where someone may be aiming.
  const vacated = screen.control.during ? [element("div", { class: "area" })] : [];
  const signal = show("response", element("div", { class: "trial" }, ...vacated, controls.root));
  const waited = viewing?.onsetAt ? performance.now() - viewing.onsetAt : 0;
  const choice = await controls.listen(signal);
  return { ...account, ...choice, rt_ms: viewing ? rounded(waited + Number(choice.rt_ms), 1) : null };
}

/**
 * @param {Screen} screen
 * @param {Stage} stage
 * @param {Looks} looks
 * @param {number | null} scale
 * @returns {Promise<Viewing | undefined>} Nothing if it was cut short.
 */
async function showOnce({ display, control }, stage, looks, scale) {
  const controls = control.during ? new Controls(control, stage) : null;
  if (controls) stage.root.append(controls.root);
  const signal = show("exposure", stage.root);
  const size = stage.fit(scale);
  /** @type {Viewing} */
  const viewing = {};
  const listen = async () => {
    if (signal.aborted) return;
    document.body.dataset.screen = "viewing";
    viewing.onsetAt = performance.now();
    viewing.choice = await controls?.listen(signal);
  };
  const timing = await expose(stage, display, () => looks.withdraw(), controls ? listen : undefined);
  if (!timing || signal.aborted) return undefined;
  looks.finish({ ...size, ...timing });
  return viewing;
}

/**
 * A display that stays, above its controls, until the answer.
 * @param {Screen} screen
 * @param {HTMLImageElement[]} images
 * @param {number | null} scale
 * @returns {Promise<Outcome>}
 */
export async function untimedTrial(screen, images, scale) {
  const stage = new Stage(images, screen);
  const controls = new Controls(screen.control, stage);
  stage.root.append(controls.root);
  const signal = show("fixation", stage.root);
  let size = stage.fit(scale);
  addEventListener("resize", () => (size = stage.fit(scale)), { signal });
  await new Promise((resolve) => setTimeout(resolve, screen.display.fixation_ms));
  if (!signal.aborted) document.body.dataset.screen = "response";
  const choice = await controls.listen(signal);
  return { ...size, ...choice };
}

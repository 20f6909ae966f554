// Decides which key presses, clicks and taps are meant for the screen that is showing. No other handler hears the
// rest. Quick repeats of one key, or at one spot, form a run, which belongs to the screen on which it began.
// So a new screen has no dead time, and a first press is timed as it was made.

/** @typedef {{beganAt: number, lastAt: number, gapMs: number}} Run */

const DOUBLE_CLICK_MS = 500;
// Someone who pressed a moment too early will try again, which only a drumming finger does as fast as this.
const DRUMMING_MS = 200;
const SAME_SPOT_PX = 40;

let openedAt = 0;
/** @type {Map<string, Run>} */
const keyRuns = new Map();
/** @type {{run: Run, x: number, y: number, clicked: boolean} | undefined} */
let lastPointer;

/** @param {number} time By `performance.now()`. It may be yet to come; Infinity accepts nothing. */
export function acceptInputFrom(time) {
  openedAt = time;
}

/** @param {{timeStamp: number}} event */
export const responseTimeMs = (event) => event.timeStamp - openedAt;

/**
 * Tell whether a key was pressed, by the letter typed or, on a layout without Latin letters or plain digits,
 * by the key's place.
 * @param {KeyboardEvent} event
 * @param {string} key
 */
export function isKey(event, key) {
  const wanted = key.toUpperCase();
  if (event.key.toUpperCase() === wanted) return true;
  return !/^[a-z0-9]$/i.test(event.key) && [`Key${wanted}`, `Digit${wanted}`].includes(event.code);
}

/**
 * Return the run to which a press belongs.
 * @param {Event} press
 * @param {Run} [earlier] The last one of the same key or spot.
 * @param {boolean} [held]
 * @returns {Run}
 */
function runOf({ timeStamp }, earlier, held) {
  if (earlier && (held || timeStamp - earlier.lastAt < earlier.gapMs))
    return { ...earlier, lastAt: timeStamp };
  const gapMs = timeStamp < openedAt ? DRUMMING_MS : DOUBLE_CLICK_MS;
  return { beganAt: held ? -1 : timeStamp, lastAt: timeStamp, gapMs };
}

/** @param {KeyboardEvent} event */
function filterKey(event) {
  if (event.key === "Tab") return keyRuns.clear(); // Whoever moves the focus has seen the screen.
  const key = event.code || event.key;
  const run = runOf(event, keyRuns.get(key), event.repeat);
  keyRuns.set(key, run);
  if (run.beganAt >= openedAt) return;
  event.stopImmediatePropagation();
  if (["Enter", " "].includes(event.key)) event.preventDefault(); // They would press the focused button.
}

/** @param {PointerEvent} event */
function filterPointer(event) {
  const { clientX: x, clientY: y } = event;
  const sameSpot = lastPointer && Math.hypot(x - lastPointer.x, y - lastPointer.y) < SAME_SPOT_PX;
  lastPointer = { run: runOf(event, sameSpot ? lastPointer?.run : undefined), x, y, clicked: false };
  if (lastPointer.run.beganAt < openedAt) event.stopImmediatePropagation();
}

/** @param {MouseEvent} event From a keyboard or a screen reader, it follows no press of a pointer. */
function filterClick(event) {
  const pointer = event.detail && !lastPointer?.clicked ? lastPointer : undefined;
  if (pointer) pointer.clicked = true;
  // The first half of a double click may have been on the page before, where this script could not see it.
  const secondHalf = event.detail > 1 && responseTimeMs(event) < DOUBLE_CLICK_MS;
  if (!secondHalf && (pointer?.run.beganAt ?? event.timeStamp) >= openedAt) return;
  event.stopImmediatePropagation();
  event.preventDefault();
}

addEventListener("keydown", filterKey, true);
addEventListener("pointerdown", filterPointer, true);
addEventListener("click", filterClick, true);

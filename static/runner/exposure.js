import { frameMs, suspendSampling } from "./frames.js";

// Chromium asks this thread for frames as an animation nears its end, which must not delay the offset.
const TAIL_FRAMES = 6;

/**
 * Show the cross, then the faces. Both edges lie inside one animation, half a frame from any frame's
 * start, so the compositor keeps the time however busy this thread is.
 *
 * @param {{faces: HTMLElement, cross: HTMLElement}} layers
 * @param {import("../types.js").Display} display
 * @param {() => void} onUnseen Called at once if the page is hidden before the onset, as it may be closing.
 * @param {() => Promise<unknown>} [fromOnset] Called at the onset; when it resolves, the display ends early.
 * @returns {Promise<{exposure_ms: number, frame_ms: number} | null>} Null if it was cut short.
 */
export async function expose({ faces, cross }, display, onUnseen, fromOnset) {
  const frame = await frameMs();
  const frames = (/** @type {number} */ ms) => Math.max(1, Math.round(ms / frame));
  const onset = (frames(display.fixation_ms) - 0.5) * frame;
  const offset = onset + frames(display.duration_ms) * frame;
  const duration = offset + TAIL_FRAMES * frame;
  const step = (/** @type {number} */ ms, /** @type {number} */ opacity) => ({
    offset: ms / duration,
    opacity,
    easing: "step-end",
  });
  const animation = faces.animate([step(0, 0), step(onset, 1), step(offset, 0), step(duration, 0)], duration);
  cross.animate([step(0, 1), step(onset, 0), step(duration, 0)], duration);
  const createdAt = performance.now();

  const resumeSampling = suspendSampling();

  return new Promise((resolve) => {
    let ended = false;
    const end = (/** @type {boolean} */ whole) => {
      if (ended) return;
      ended = true;
      const shown = Math.min(offset, Math.max(onset, Number(animation.currentTime))) - onset;
      resumeSampling();
      document.removeEventListener("visibilitychange", hidden);
      removeEventListener("pagehide", hidden);
      animation.cancel();
      resolve(whole ? { exposure_ms: rounded(shown, 1), frame_ms: rounded(frame, 3) } : null);
    };
    const hidden = () => {
      if (performance.now() - createdAt < onset) onUnseen();
      end(Number(animation.currentTime) >= offset);
    };
    if (fromOnset) setTimeout(() => ended || fromOnset().then(() => end(true)), onset);
    animation.finished.then(
      () => end(true),
      () => {}, // Cancelled, by `end` itself.
    );
    document.addEventListener("visibilitychange", hidden);
    addEventListener("pagehide", hidden);
    if (document.hidden) hidden();
  });
}

/**
 * @param {number} value
 * @param {number} digits
 */
export const rounded = (value, digits) => Number(value.toFixed(digits));

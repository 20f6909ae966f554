import { frameMs, suspendSampling } from "./frames.js";

// Chromium asks this thread for frames as an animation nears its end, which must not delay the offset.
const TAIL_FRAMES = 6;
const STALL_TICK_MS = 10;

/**
 * Show the cross, then the faces. Both edges lie inside one animation, half a frame from any frame's
 * start, so the compositor keeps the time however busy this thread is.
 *
 * @param {{faces: HTMLElement, cross: HTMLElement, controls?: HTMLElement}} layers Controls come with the faces.
 * @param {import("../types.js").Display} display
 * @param {() => void} onUnseen Called at once if the page is hidden before the onset, as it may be closing.
 * @param {(onsetAt: number) => Promise<unknown>} [untilAnswered] Called ahead of the onset, with its time.
 *   When it resolves, the display ends early.
 * @returns {Promise<import("../types.js").Timing | null>} Null if it was cut short.
 */
export async function expose({ faces, cross, controls }, display, onUnseen, untilAnswered) {
  const frame = await frameMs();
  const frames = (/** @type {number} */ ms) => Math.max(1, Math.round(ms / frame));
  const onset = (frames(display.fixation_ms) - 0.5) * frame;
  const offset = onset + frames(display.duration_ms) * frame;
  const duration = offset + TAIL_FRAMES * frame;
  const animation = faces.animate(switching(0, [onset, offset], duration), duration);
  const others = [
    cross.animate(switching(1, [onset], duration), duration),
    controls?.animate(switching(0, [onset], duration), duration),
  ];
  const createdAt = performance.now();
  const resumeSampling = suspendSampling();
  const longestStall = watchForStalls();

  return new Promise((resolve) => {
    let ended = false;
    /** @param {number | null} shownMs */
    const end = (shownMs) => {
      if (ended) return;
      ended = true;
      resumeSampling();
      document.removeEventListener("visibilitychange", hidden);
      removeEventListener("pagehide", hidden);
      for (const each of [animation, ...others]) each?.cancel();
      const timing = { frame_ms: rounded(frame, 3), longest_stall_ms: longestStall() };
      resolve(shownMs === null ? null : { ...timing, exposure_ms: rounded(shownMs, 1) });
    };
    const hidden = () => {
      if (performance.now() - createdAt < onset) onUnseen();
      end(Number(animation.currentTime) >= offset ? offset - onset : null);
    };
    const cancelled = () => {}; // By `end` itself.
    animation.ready.then(async () => {
      if (ended || !untilAnswered) return;
      const onsetAt = Number(animation.startTime) + (onset + frame / 2) / animation.playbackRate;
      await untilAnswered(onsetAt);
      // The faces stay until this thread hears of the answer, and after a stall `currentTime` is out of date.
      end(Math.min(offset - onset, Math.max(0, performance.now() - onsetAt)));
    }, cancelled);
    animation.finished.then(() => end(offset - onset), cancelled);
    document.addEventListener("visibilitychange", hidden);
    addEventListener("pagehide", hidden);
    if (document.hidden) hidden();
  });
}

/**
 * Return keyframes that switch a layer between hidden and shown. Each edge is two keyframes at one time,
 * because WebKit keeps an animation with stepped easing on this thread.
 * @param {0 | 1} first The opacity at the start.
 * @param {number[]} edges
 * @param {number} duration
 */
function switching(first, edges, duration) {
  const times = [0, ...edges, duration];
  return times.slice(1).flatMap((until, index) => {
    const opacity = (first + index) % 2;
    return [times[index], until].map((ms) => ({ offset: ms / duration, opacity }));
  });
}

/**
 * Watch for blocks of this thread, with a timer, which unlike a request for frames leaves the compositor alone.
 * @returns {() => number} Stops, and gives the longest in ms.
 */
function watchForStalls() {
  let last = performance.now();
  let longest = 0;
  const tick = () => {
    const now = performance.now();
    longest = Math.max(longest, now - last - STALL_TICK_MS);
    last = now;
  };
  const timer = setInterval(tick, STALL_TICK_MS);
  return () => {
    clearInterval(timer);
    tick();
    return Math.round(longest);
  };
}

/**
 * @param {number} value
 * @param {number} digits
 */
export const rounded = (value, digits) => Number(value.toFixed(digits));

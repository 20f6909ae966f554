// The screen's frame time, measured between exposures, since it changes with the monitor and with power saving.

// Long enough to average out timestamps that are rounded to a millisecond.
const WINDOW_MS = 1950;
const RECENT_FRAMES = 48;
const SAME_RATE = 0.02;

/** @type {number[]} */
const gaps = [];
let span = 0;
let previous = 0;
let request = 0;
let estimate = 0;

/** @param {number} now */
function sample(now) {
  if (previous && now > previous) {
    gaps.push(now - previous);
    span += now - previous;
  }
  while (span > WINDOW_MS && gaps.length > RECENT_FRAMES) span -= gaps.shift() ?? 0;
  previous = now;
  request = requestAnimationFrame(sample);
}
request = requestAnimationFrame(sample);

/** @returns {Promise<number>} */
const nextFrame = () => new Promise(requestAnimationFrame);

/** Return the time of one frame. A busy page skips frames, so only the gaps near the short end count. */
export async function frameMs() {
  while (gaps.length < 8) await nextFrame();
  const recent = gaps.slice(-RECENT_FRAMES).sort((a, b) => a - b);
  const typical = recent[recent.length >> 2];
  const isSingle = (gap = typical) => Math.abs(gap - typical) < typical * 0.4;
  // After a block, WebKit stamps a frame late, which shortens the next gap.
  const steady = gaps.filter((gap, at) => isSingle(gap) && isSingle(gaps[at - 1]));
  const measured = steady.length ? steady.reduce((sum, gap) => sum + gap) / steady.length : typical;
  // A busy page yields few such gaps, so while the rate stays the same, earlier trials count too.
  estimate =
    Math.abs(measured - estimate) < measured * SAME_RATE ? 0.8 * estimate + 0.2 * measured : measured;
  return estimate;
}

/**
 * Stop measuring frames, and return a function that resumes it. A page that asks for frames makes the
 * compositor wait for it, which moves an edge by a frame when it is busy.
 */
export function suspendSampling() {
  cancelAnimationFrame(request);
  return () => {
    previous = 0;
    request = requestAnimationFrame(sample);
  };
}

// Takes facematch's or jsPsych's trials in any engine, and loads the page's main thread meanwhile.
// The server that adds this to a page calls `takePart`.

const READING_MS = 3000;
const LONG_BLOCK_MS = 1000;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function block(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

async function stayBusy() {
  for (;;) {
    block(30 + 50 * Math.random());
    await sleep(50 + 100 * Math.random());
  }
}

/** Block for a second in every trial, starting so long after its cross is put on the page. */
function blockEachTrial(afterMs) {
  let last;
  new MutationObserver(() => {
    const cross = document.querySelector(".cross");
    if (cross && cross !== last) setTimeout(block, afterMs, LONG_BLOCK_MS);
    last = cross;
  }).observe(document.body, { childList: true, subtree: true });
}

async function findButton(words) {
  for (;;) {
    const buttons = [...document.querySelectorAll("button:enabled")];
    const found = buttons.find((button) => words.test(button.textContent));
    if (found) return found;
    await sleep(100);
  }
}

export async function takePart({ busy, block_after_ms }) {
  const start = await findButton(/^(I agree|Start)/);
  if (start.id === "agree") return start.click();
  await sleep(READING_MS);
  if (busy) stayBusy();
  if (block_after_ms) blockEachTrial(block_after_ms);
  start.click();
  for (;;) {
    const answer = await findButton(/^(Same person|Continue)/);
    await sleep(200 + 200 * Math.random()); // So that trials do not keep step with the frames.
    dispatchEvent(new KeyboardEvent("keydown", { key: "5" }));
    answer.click();
  }
}

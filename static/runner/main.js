// The runner's entry point: opens the sitting, runs it, and leaves for its last page.

import { call, followReplies, isSittingGone } from "./network.js";
import { sendLeftovers } from "./outbox.js";
import { settings } from "./settings.js";
import { Sitting } from "./sitting.js";
import { forget, load, save, saveInHistory } from "./storage.js";
import { Halted, haltBlank, haltForNewerTab, haltOnError, waitFor } from "./view.js";

const address = location.pathname;
let ownTab = Infinity;
let leaving = false;

/** @param {unknown} error */
function fail(error) {
  if (error instanceof Halted) return;
  // A stack names scripts and never the sitting, so the report holds no token.
  const message = error instanceof Error ? `${error}\n${error.stack}` : String(error);
  call(`${address}/events`, "reported", { kind: "error", message: message.slice(0, 2000) });
  console.error(error);
  haltOnError(settings.is_preview ? String(error) : "");
}

/**
 * Stop if a plug-in's event handler throws, which would leave a dead control. Extensions' errors pass.
 * @param {ErrorEvent} event
 */
function failOnPluginError({ error }) {
  const isInStack = (/** @type {string} */ script) => String(error?.stack).includes(script);
  if (Object.values(settings.plugins).some(({ script }) => script && isInStack(script))) fail(error);
}

function yieldToNewerTabs() {
  const key = `facematch:tab:${address}`;
  save(key, Math.random());
  addEventListener("storage", (event) => {
    if (event.key === key && event.newValue) haltForNewerTab();
  });
}

/** Return an id by which the server can tell that a sitting has moved to another browser. */
function browserId() {
  const key = `facematch:browser:${address}`;
  // A copy of a tab has its history too, and without storage neither would hear of the other.
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const beforeReload = arrival?.type === "reload" ? history.state?.browser : undefined;
  const id = load(key) ?? beforeReload ?? crypto.getRandomValues(new Uint32Array(3)).join("-");
  if (!save(key, id)) saveInHistory("browser", id);
  return id;
}

/** Stop, and load this address again, where the server says why. Only once, lest two servers disagree. */
function leaveForNotice() {
  if (leaving) return;
  leaving = true;
  if (history.state?.leftForNotice) return haltOnError();
  haltBlank();
  saveInHistory("leftForNotice", true);
  location.reload();
}

async function main() {
  yieldToNewerTabs();
  followReplies(address, (reply) => {
    if (isSittingGone(reply)) leaveForNotice();
    else if (Number(reply.tab) > ownTab) haltForNewerTab();
  });
  save(settings.storage_key, address);
  sendLeftovers(address);
  const { value: state } = await waitFor(call(`${address}/open`, "tab", { browser: browserId() }), "loading");
  if (leaving) return;
  if (state.refused) throw new Error(`The sitting would not open: ${state.refused}`);
  ownTab = state.tab;
  saveInHistory("leftForNotice", false);
  await new Sitting(address, state).run();
  if (leaving) return;
  for (const note of ["browser", "look", "scale", "tab"]) forget(`facematch:${note}:${address}`);
  location.replace(`${address}?done`);
}

addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("error", failOnPluginError);
main().catch(fail);

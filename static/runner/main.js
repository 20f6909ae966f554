import { call } from "./network.js";
import { sendLeftovers } from "./outbox.js";
import { settings } from "./settings.js";
import { Sitting } from "./sitting.js";
import { forget, keep } from "./storage.js";
import { Halted, haltForNewerTab, haltOnError, waitFor } from "./view.js";

const address = location.pathname;

/** @param {unknown} error */
function fail(error) {
  if (error instanceof Halted) return;
  // A stack names scripts and never the sitting, so the report holds no token.
  const message = error instanceof Error ? `${error}\n${error.stack}` : String(error);
  call(`${address}/events`, "reported", { kind: "error", message: message.slice(0, 2000) });
  haltOnError();
}

function yieldToNewerTabs() {
  const key = `facematch:tab:${address}`;
  keep(key, Math.random());
  addEventListener("storage", (event) => {
    if (event.key === key && event.newValue) haltForNewerTab();
  });
}

async function main() {
  yieldToNewerTabs();
  keep(settings.storage_key, address);
  sendLeftovers(address);
  const { value: state } = await waitFor(call(`${address}/open`, "tab", {}), "loading");
  if (!state.refused) await new Sitting(address, state).run();
  else if (state.refused !== "unknown") throw new Error(`The sitting would not open: ${state.refused}`);
  for (const note of ["look", "scale", "tab"]) forget(`facematch:${note}:${address}`);
  location.replace(`${address}?done`);
}

// A held Enter or space bar would press each new screen's focused button.
addEventListener("keydown", (event) => {
  const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement;
  if (event.repeat && !typing && ["Enter", " "].includes(event.key)) event.preventDefault();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
main().catch(fail);

// Runs on every page outside a running test: sends leftover answers, and leads back to a sitting.

import { find } from "../runner/dom.js";
import { sendLeftovers } from "../runner/outbox.js";
import { forget, load } from "../runner/storage.js";

/**
 * Lead back to the sitting that this browser began for this link. Where a new one could start instead,
 * an unfinished one is only offered, since the browser may be in other hands now.
 * @param {HTMLElement} notice
 */
async function leadBack(notice) {
  const key = notice.dataset.remembered ?? "";
  const address = load(key);
  if (!address) return;
  const state = await fetch(`${address}/state`)
    .then((reply) => reply.json())
    .catch(() => ({}));
  const isOver = state.part === null || state.refused === "withdrawn";
  const isOffer = "offer" in notice.dataset;
  if (state.refused === "unknown" || (isOffer && isOver && "mayRetake" in notice.dataset)) return;
  if (isOver || !isOffer) return location.replace(address);
  find("a", notice).setAttribute("href", address);
  notice.hidden = false;
}

/**
 * Spare someone their participant code, by showing that this browser holds one of their sittings.
 * @param {HTMLElement} form
 */
function proveByEarlierSitting(form) {
  const address = (form.dataset.earlier ?? "").split(" ").map(load).find(Boolean);
  if (!address) return;
  const link = new URL(location.href);
  link.searchParams.set("earlier", address.split("/").at(-1));
  location.replace(link);
}

sendLeftovers();
for (const notice of document.querySelectorAll("p[data-remembered]"))
  leadBack(/** @type {HTMLElement} */ (notice));
for (const form of document.forms) if (form.dataset.earlier) proveByEarlierSitting(form);

// Led here from the study's link, on a computer that several people use.
const someoneElse = document.getElementById("someone-else");
const cameFrom = document.referrer && new URL(document.referrer);
if (
  someoneElse &&
  cameFrom &&
  location.pathname.replace(/\w+$/, "") === cameFrom.pathname.replace(/\/?$/, "/")
) {
  someoneElse.setAttribute("href", cameFrom.href);
  someoneElse.addEventListener("click", () => forget(someoneElse.dataset.forget ?? ""));
  someoneElse.parentElement?.removeAttribute("hidden");
}

for (const time of document.querySelectorAll("time")) {
  const style = /** @type {const} */ ({ dateStyle: "full", timeStyle: "short" });
  time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.lang, style);
}

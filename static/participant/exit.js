// The redirect to the recruiter. It happens once, so that someone who comes back can read their code.

import { find } from "../runner/dom.js";
import { load, save } from "../runner/storage.js";

const link = /** @type {HTMLAnchorElement | null} */ (document.querySelector("#leave"));
const key = `facematch:left:${location.pathname}`;

if (location.search === "?done") history.replaceState(null, "", location.pathname);

if (link?.dataset.waitS && !load(key) && !history.state?.left) {
  const countdown = find("#countdown");
  const words = find("[data-text]", countdown);
  let seconds = Number(link.dataset.waitS);
  const stop = () => {
    clearInterval(timer);
    countdown.hidden = true;
    if ("once" in link.dataset) save(key, true);
    history.replaceState({ left: true }, "");
  };
  const tick = () => {
    words.textContent = (words.dataset.text ?? "").replace("{seconds}", String(seconds));
    if (seconds-- > 0) return;
    stop();
    location.assign(link.href);
  };
  const timer = setInterval(tick, 1000);
  countdown.hidden = false;
  link.addEventListener("click", stop);
  find("button", countdown).addEventListener("click", stop);
  tick();
}

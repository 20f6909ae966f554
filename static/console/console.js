// Progressive enhancements for every console page; each page works without them.

addEventListener("click", async ({ target }) => {
  const button = target instanceof Element && target.closest("[data-copy]");
  if (!(button instanceof HTMLElement)) return;
  const field = /** @type {HTMLInputElement} */ (document.getElementById(button.dataset.copy ?? ""));
  field.select();
  await navigator.clipboard.writeText(field.value);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

// A form with data-busy takes a while, and must not be sent twice.
addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.dataset.busy || !event.submitter) return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  event.submitter.textContent = form.dataset.busy;
});
addEventListener("pageshow", (event) => event.persisted && location.reload());

if (!isSecureContext) document.querySelector("[data-if-insecure]")?.removeAttribute("hidden");

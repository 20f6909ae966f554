// Warns of unsaved changes, and shows a chosen preset at once. The study forms work without it.

const unsaved = document.getElementById("unsaved");
const design = unsaved?.closest("form");
if (design && unsaved) {
  design.addEventListener("input", () => (unsaved.hidden = false));
  design.addEventListener("submit", () => (unsaved.hidden = true));
  addEventListener("beforeunload", (event) => unsaved.hidden || event.preventDefault());
}

// The study is made from the preset whose tests are on the page, so a new choice is shown at once.
const preset = document.getElementById("preset");
if (preset instanceof HTMLSelectElement) preset.addEventListener("change", () => preset.form?.submit());

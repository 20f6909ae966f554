// Lets a participant handle the pictures: zoom into them, or drag them aside.

import { element } from "./dom.js";
import { text } from "./settings.js";

/**
 * Put each of a stage's pictures in a window of its own, which scrolls when the picture is enlarged.
 * @param {import("./stage.js").Stage} stage
 * @returns {HTMLElement} The control that enlarges them.
 */
export function makeZoomable(stage) {
  const windows = stage.images.map((image, index) => {
    const label = text("zoom_window", { number: index + 1 });
    const frame = element("div", { class: "window", tabindex: "0", role: "region", "aria-label": label });
    frame.style.aspectRatio = `${image.naturalWidth} / ${image.naturalHeight}`;
    image.replaceWith(frame);
    frame.append(image);
    frame.addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse" && event.buttons) frame.scrollBy(-event.movementX, -event.movementY);
    });
    return frame;
  });
  const range = element("input", { type: "range", id: "zoom", min: "1", max: "6", step: "0.25", value: "1" });
  let zoom = 1;
  range.addEventListener("input", () => {
    const growth = Number(range.value) / zoom;
    // Keep what is in the middle of each window there.
    const corners = windows.map((frame) => [
      (frame.scrollLeft + frame.clientWidth / 2) * growth - frame.clientWidth / 2,
      (frame.scrollTop + frame.clientHeight / 2) * growth - frame.clientHeight / 2,
    ]);
    zoom = Number(range.value);
    stage.faces.style.setProperty("--zoom", range.value);
    for (const [index, [left, top]] of corners.entries()) windows[index].scrollTo(left, top);
  });
  return element("label", { class: "zoom" }, text("zoom"), range);
}

const FAR_ENOUGH_PX = 70;

/**
 * Let a picture be dragged aside, by mouse or finger.
 * @param {HTMLElement} card
 * @param {(side: 0 | 1, event: PointerEvent) => void} dropped 0 is left.
 */
export function makeDraggable(card, dropped) {
  let start = 0;
  card.classList.add("draggable");
  card.addEventListener("pointerdown", (event) => {
    start = event.clientX;
    card.setPointerCapture(event.pointerId);
  });
  card.addEventListener("pointermove", (event) => {
    if (card.hasPointerCapture(event.pointerId)) card.style.translate = `${event.clientX - start}px`;
  });
  card.addEventListener("pointerup", (event) => {
    const moved = card.hasPointerCapture(event.pointerId) ? event.clientX - start : 0;
    if (Math.abs(moved) >= FAR_ENOUGH_PX) dropped(moved < 0 ? 0 : 1, event);
  });
  card.addEventListener("lostpointercapture", () => card.style.removeProperty("translate"));
}

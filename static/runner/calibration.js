import { element, find } from "./dom.js";
import { paragraphs, settings, text } from "./settings.js";
import { load, save } from "./storage.js";
import { pause } from "./view.js";

// ISO/IEC 7810 ID-1. The short side, since the long one is wider than a phone.
const CARD_SHORT_SIDE_MM = 53.98;
const ZOOM_TOLERANCE = 0.04; // Above what a window's border makes, and below a browser's smallest step.
const SCALE_KEY = `facematch:scale:${location.pathname}`;

/** @type {{scale: number, zoom: number, monitor: string} | null} */
let measurement = load(SCALE_KEY);

/** Return what a CSS pixel's physical size depends on. */
function viewingConditions() {
  // Safari's zoom leaves devicePixelRatio alone, and shows only in how much of the page the window holds.
  const safariZoom = (navigator.vendor.startsWith("Apple") && outerWidth / innerWidth) || 1;
  const zoom = devicePixelRatio * safariZoom * (visualViewport?.scale ?? 1);
  return { zoom, monitor: [screen.width, screen.height].sort().join() };
}

/** Return the CSS pixels to a millimetre; null if they were not measured at this zoom on this monitor. */
export function pixelsPerMm() {
  const { zoom, monitor } = viewingConditions();
  if (measurement?.monitor !== monitor) return null;
  return Math.abs(zoom / measurement.zoom - 1) < ZOOM_TOLERANCE ? measurement.scale : null;
}

/** Have the screen measured against a bank card, if the study asks for that and no measurement holds. */
export async function calibrate() {
  while (settings.display.calibrate && !pixelsPerMm()) await measureCard();
}

async function measureCard() {
  const card = element("div", { class: "bank-card" });
  const width = element("input", { type: "range", id: "card-width", min: "100", max: "500", value: "204" });
  const resize = () => card.style.setProperty("--width", `${width.value}px`);
  resize();
  const label = element("label", { for: "card-width" }, text("calibrate_label"));
  const measured = pause(text("calibrate_title"), [paragraphs("calibrate"), label, width, card]);
  // The starting size is a guess, which must not be recorded as a measurement.
  const proceed = find("#continue");
  proceed.setAttribute("disabled", "");
  let conditions = viewingConditions();
  width.addEventListener("input", () => {
    resize();
    conditions = viewingConditions();
    proceed.removeAttribute("disabled");
  });
  width.focus({ preventScroll: true });
  await measured;
  measurement = { ...conditions, scale: Number(width.value) / CARD_SHORT_SIDE_MM };
  save(SCALE_KEY, measurement);
}

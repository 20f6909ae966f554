import { element } from "./dom.js";
import { rounded } from "./exposure.js";
import { settings, text } from "./settings.js";

const GAP_SHARE = 0.08; // of the pictures' height

/** One trial's pictures in a single layer, so that they come and go on the same frame. */
export class Stage {
  /**
   * @param {HTMLImageElement[]} images
   * @param {import("../types.js").Screen} screen
   */
  constructor(images, { display, practice }) {
    /** @type {HTMLImageElement[][]} */
    this.rows = display.lead ? [images.slice(0, 1)] : [];
    for (let at = Number(display.lead); at < images.length; at += display.columns)
      this.rows.push(images.slice(at, at + display.columns));
    this.pictures = element(
      "div",
      { class: display.inverted ? "pictures inverted" : "pictures" },
      ...this.rows.map((row) => element("div", {}, ...row)),
    );
    /** The rows from which a picture can be picked. */
    this.gallery = [...this.pictures.children].slice(Number(display.lead));
    this.faces = element("div", { class: "faces" }, this.pictures);
    this.cross = element("div", { class: "cross" });
    this.area = element("div", { class: "area" }, this.faces, this.cross);
    const caption = practice ? [text("practice")] : [];
    if (display.caption) caption.push(text(display.caption));
    if (display.years) caption.push(text("years_between", { years: display.years }));
    this.root = element(
      "div",
      { class: "trial" },
      element("p", { class: "caption" }, caption.join(": ")),
      this.area,
    );
    this.root.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  /**
   * Give the pictures one height, as near the study's as fits, and each its own shape.
   * @param {number | null} pixelsPerMm
   */
  fit(pixelsPerMm) {
    const { face_height_px, face_height_mm } = settings.display;
    const wanted = pixelsPerMm ? face_height_mm * pixelsPerMm : face_height_px;
    const spanned = (/** @type {number[]} */ sizes) => sizes.reduce((sum, size) => sum + GAP_SHARE + size);
    const widths = this.rows.map((row) =>
      spanned(row.map((image) => image.naturalWidth / image.naturalHeight)),
    );
    const fitsAcross = this.area.clientWidth / Math.max(...widths);
    const fitsDown = this.area.clientHeight / spanned(this.rows.map(() => 1));
    const height = Math.floor(Math.min(wanted, fitsAcross, fitsDown));
    this.faces.style.setProperty("--height", `${height}px`);
    this.faces.style.setProperty("--gap", `${Math.floor(height * GAP_SHARE)}px`);
    return { face_height_px: height, face_height_mm: pixelsPerMm ? rounded(height / pixelsPerMm, 1) : null };
  }
}

import { element } from "./dom.js";
import { isKey } from "./input.js";
import { text } from "./settings.js";

/** A rating line with no value and no thumb until it is touched, which a native slider cannot be. */
export class RatingSlider {
  /** @type {number | null} */
  value = null;
  onChange = () => {};

  /** @param {import("../types.js").Slider} range */
  constructor({ low, high }) {
    this.low = low;
    this.high = high;
    this.thumb = element("span", { class: "thumb", hidden: "" });
    this.track = element("div", { class: "track" }, this.thumb);
    this.input = element(
      "div",
      {
        class: "slider",
        role: "slider",
        tabindex: "0",
        "aria-label": text("slider_prompt"),
        "aria-valuemin": String(low),
        "aria-valuemax": String(high),
        "aria-valuetext": text("slider_unset"),
      },
      this.track,
    );
    const ends = ["slider_low", "slider_high"].map((key) => element("bdi", {}, text(key)));
    this.root = element(
      "div",
      { class: "rating" },
      element("p", { class: "prompt" }, text("slider_prompt")),
      this.input,
      element("p", { class: "ends" }, ...ends),
    );
    this.input.addEventListener("pointerdown", (event) => {
      if (!event.isPrimary || event.button) return;
      this.input.setPointerCapture(event.pointerId);
      this.#point(event);
    });
    this.input.addEventListener("pointermove", (event) => {
      if (this.input.hasPointerCapture(event.pointerId)) this.#point(event);
    });
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key was the slider's.
   */
  press(event) {
    const { key } = event;
    const digit = [..."0123456789"].find((each) => isKey(event, each));
    const middle = Math.floor((this.low + this.high) / 2);
    /** @type {Record<string, number>} */
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 };
    if (key in steps) this.#set(this.value === null ? middle : this.value + steps[key]);
    else if (key === "Home") this.#set(this.low);
    else if (key === "End" || digit === "0") this.#set(this.high);
    else if (digit) this.#set(Number(digit) * 10);
    else return false;
    return true;
  }

  /** @param {PointerEvent} event Each value owns an equal stretch of the line, and the ends its margins too. */
  #point({ clientX }) {
    const { left, width } = this.track.getBoundingClientRect();
    this.#set(this.low - 1 + Math.ceil(((clientX - left - 0.5) / width) * (this.high - this.low + 1)));
  }

  /** @param {number} value */
  #set(value) {
    this.value = Math.min(this.high, Math.max(this.low, value));
    this.thumb.hidden = false;
    this.thumb.textContent = String(this.value);
    this.thumb.style.left = `${(100 * (this.value - this.low + 0.5)) / (this.high - this.low + 1)}%`;
    this.input.setAttribute("aria-valuenow", String(this.value));
    this.input.removeAttribute("aria-valuetext");
    this.onChange();
  }
}

import { call } from "./network.js";
import { keep, recall } from "./storage.js";

/** @import {Look, Showing, State} from "../types.js" */

/**
 * How often the current trial's timed display has started, so that nobody gets a silent second look.
 * It is noted in this browser, and told to the server wherever another browser could not infer it.
 */
export class Looks {
  /** @type {Look} */
  #look = { position: -1, starts: 0, finished: false };
  /** @type {Look[]} Known from the server, or put by to ask an earlier trial again. */
  #others = [];
  #unaccounted = false;
  #resuming = true;

  /**
   * @param {string} address The sitting's path.
   * @param {State} state As this tab opened it.
   */
  constructor(address, state) {
    this.address = address;
    /** @type {string} */
    this.key = `facematch:look:${address}`;
    /** @type {number} */
    this.tab = state.tab;
    const noted = recall(this.key);
    this.#look = noted?.look ?? this.#look;
    if (state.tab > 1 && (noted?.tab !== state.tab - 1 || noted.unaccounted)) {
      this.#others = state.looks;
      this.#unaccounted = true;
    }
    this.#note(this.#look);
    addEventListener("visibilitychange", () => {
      if (document.hidden && this.#look.starts)
        navigator.sendBeacon(`${address}/events`, JSON.stringify(this.#event()));
    });
  }

  /**
   * Move to a trial, and say what has been seen of it.
   * @param {number} position
   * @param {boolean} afterPause A trial that starts by itself may have begun in a browser that told nobody.
   */
  turnTo(position, afterPause) {
    const askedAgain = position < this.#look.position;
    if (askedAgain) this.#others.push(this.#look);
    const presumed = askedAgain || (this.#unaccounted && !afterPause);
    const known = [{ position, starts: Number(presumed), finished: false }, this.#look, ...this.#others]
      .filter((look) => look.position === position)
      .sort((a, b) => Number(b.finished) - Number(a.finished) || b.starts - a.starts);
    // Asked about with no pictures straight after another trial, people would answer for the wrong pair.
    const look = this.#resuming ? known[0] : { position, starts: known[0].starts, finished: false };
    this.#unaccounted = false;
    this.#resuming = false;
    this.#note(look);
    return this.#look;
  }

  get current() {
    return this.#look;
  }

  /** @param {boolean} afterPause */
  async start(afterPause) {
    const kept = this.#note({ ...this.#look, starts: this.#look.starts + 1 });
    if (!kept) await this.#tell();
    else if (afterPause || this.#look.starts > 1) this.#tell();
  }

  /** Nothing was shown after all. */
  withdraw() {
    this.#note({ ...this.#look, starts: this.#look.starts - 1 });
  }

  /** @param {Showing} showing */
  finish(showing) {
    if (!this.#note({ ...this.#look, ...showing, finished: true })) this.#tell();
  }

  /** The trial is answered; if it comes up again, that is a second look. */
  leave() {
    this.#note({ position: this.#look.position + 1, starts: 0, finished: false });
  }

  /** @param {Look} look */
  #note(look) {
    this.#look = look;
    return keep(this.key, { tab: this.tab, unaccounted: this.#unaccounted, look });
  }

  #event() {
    return { kind: "look", ...this.#look };
  }

  #tell() {
    return call(`${this.address}/events`, "reported", this.#event());
  }
}

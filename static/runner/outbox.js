import { call } from "./network.js";
import { forget, keep, keysStartingWith, recall } from "./storage.js";

/** @import {Answer, Revision} from "../types.js" */
/**
 * @typedef {{address: string, answer: Answer}} Letter
 * @typedef {{address: string, event: {kind: string, position: number} & Partial<Revision>}} Report
 */

const DAY_MS = 86_400_000;
const PREFIX = "facematch:outbox:";

/** Holds one sitting's answers until the server has committed them. */
export class Outbox {
  /** @type {Map<string, Letter>} Each has a storage key of its own, so tabs never overwrite each other. */
  #waiting = new Map();
  /** @type {Map<string, Report>} Revisions and answers set aside, oldest first. They go before any answer. */
  #reports = new Map();
  /** @type {Map<number, Answer>} Kept in case the server turns out to lack one after all. */
  #acknowledged = new Map();
  /** @type {Promise<void> | null} */
  #sending = null;

  /** The trial that the server expects next, as last heard. */
  serverPosition = 0;
  /** @type {number | null} An answer that neither side has, so its trial must be asked again. */
  missing = null;
  /** @type {(tab: number) => void} */
  onNewestTab = () => {};

  /** @param {string} address The sitting's path. */
  constructor(address) {
    this.address = address;
    for (const key of keysStartingWith(`${PREFIX}${address}:`).sort()) {
      const letter = recall(key);
      if (letter?.answer) this.#waiting.set(key, letter);
      else if (letter?.event) this.#reports.set(key, letter);
    }
  }

  /**
   * @param {Answer} answer
   * @returns {boolean} Whether it would survive a reload.
   */
  add(answer) {
    const kept = this.#store({ address: this.address, answer });
    if (answer.position === this.missing) this.missing = null;
    this.send();
    return kept;
  }

  /**
   * @param {Report["event"] & Record<string, unknown>} event
   * @returns {boolean} Whether it would survive a reload.
   */
  report(event) {
    const key = `${PREFIX}${this.address}:report:${Date.now()}:${event.position}`;
    const report = { address: this.address, event };
    this.#reports.set(key, report);
    this.send();
    return keep(key, report);
  }

  /** The revisions that the server does not have yet. */
  get revisions() {
    const events = [...this.#reports.values()].map((report) => report.event);
    return /** @type {Revision[]} */ (events.filter((event) => event.kind === "revision"));
  }

  /** @param {number} position */
  holds(position) {
    return [...this.#waiting.values()].some((letter) => letter.answer.position === position);
  }

  /** @param {number} position Where the server says it is; whatever it lacks from there on goes again. */
  resendFrom(position) {
    this.serverPosition = position;
    this.missing = null;
    for (const answer of this.#acknowledged.values()) {
      if (answer.position >= position) this.#store({ address: this.address, answer });
    }
  }

  /** Resolves when nothing is left that can be sent. */
  send() {
    this.#sending ??= this.#drain();
    return this.#sending;
  }

  async #drain() {
    await null; // Let send() note this run before it can end.
    for (;;) {
      const [report] = this.#reports;
      const [letter] = [...this.#waiting].sort(([, a], [, b]) => a.answer.position - b.answer.position);
      if (report) await this.#deliver(...report);
      else if (letter && this.missing === null) await this.#save(...letter);
      else break;
    }
    this.#sending = null;
  }

  /**
   * @param {string} key
   * @param {Letter} letter
   */
  async #save(key, letter) {
    const { position } = letter.answer;
    const reply = await call(`${this.address}/answers`, "saved", letter.answer);
    if (reply.refused === "gap") {
      this.resendFrom(reply.position);
      if (!this.holds(reply.position)) this.missing = reply.position;
      return;
    }
    if (reply.refused) {
      const reason = reply.detail ?? reply.refused;
      this.report({ kind: "set_aside", position, reason, answer: JSON.stringify(letter.answer) });
      this.serverPosition = reply.position ?? this.serverPosition;
    } else {
      this.#acknowledged.set(position, letter.answer);
      this.serverPosition = Math.max(this.serverPosition, position + 1);
    }
    this.#waiting.delete(key);
    forget(key);
    // Another device may be the reason for a refusal, which names no tab.
    this.onNewestTab(reply.tab ?? (await call(`${this.address}/state`, "tab")).tab);
  }

  /**
   * @param {string} key
   * @param {Report} report
   */
  async #deliver(key, { event }) {
    const reply = await call(`${this.address}/events`, "reported", event);
    this.#reports.delete(key);
    // A report that is refused too stays in storage for the next visit, and blocks nothing,
    // unless its sitting is gone, as after an erasure. A day allows for a server on the wrong database.
    const madeAt = Number(key.split(":").at(-2));
    const sittingIsGone = reply.refused === "unknown" && Date.now() - madeAt > DAY_MS;
    if (!reply.refused || sittingIsGone) forget(key);
  }

  /** @param {Letter} letter */
  #store(letter) {
    const { position, tab } = letter.answer;
    const key = `${PREFIX}${this.address}:${position}:${tab}`;
    this.#waiting.set(key, letter);
    return keep(key, letter);
  }
}

/**
 * Deliver what earlier sittings left in this browser, each to its own address.
 * @param {string} except
 */
export function sendLeftovers(except = "") {
  const addresses = new Set(keysStartingWith(PREFIX).map((key) => recall(key)?.address));
  for (const address of addresses) {
    if (address && address !== except) new Outbox(address).send();
  }
}

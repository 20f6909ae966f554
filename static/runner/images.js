import { announceReply, backOff, isRefusal } from "./network.js";

const FIRST_BUNDLE = 2;
const LARGEST_BUNDLE = 64; // The server refuses more.
const STALL_MS = 8000;

/** Fetches the trials' images in order of need, in bundles that grow, and holds them still compressed. */
export class Images {
  /** @type {Map<number, Blob[]>} */
  #held = new Map();
  /** @type {Map<number, Promise<HTMLImageElement[]>>} */
  #decoded = new Map();
  #stop = new AbortController();
  #arrivals = new EventTarget();
  #fetching = false;
  /** @type {(share: number) => void} How much of the bundle under way has come. */
  onProgress = () => {};

  /** @param {string} address The sitting's path. */
  constructor(address) {
    this.address = address;
  }

  /**
   * @param {number} first
   * @param {number} end The first position not wanted.
   */
  async prefetch(first, end) {
    this.#stop.abort();
    this.#stop = new AbortController();
    const { signal } = this.#stop;
    this.#fetching = true;
    let position = first;
    let size = FIRST_BUNDLE;
    let failures = 0;
    while (!signal.aborted) {
      while (this.#held.has(position)) position++;
      if (position >= end) break;
      const count = Math.min(size, end - position);
      const bundle = await this.#download(position, count, signal).catch(() => null);
      if (bundle === "refused") break;
      if (bundle) {
        for (const [index, blobs] of bundle.entries()) this.#held.set(position + index, blobs);
        size = Math.min(size * 3, LARGEST_BUNDLE);
        failures = 0;
        this.#arrivals.dispatchEvent(new Event("change"));
      } else {
        size = FIRST_BUNDLE;
        await backOff(failures++);
      }
    }
    if (signal.aborted) return;
    this.#fetching = false;
    this.#arrivals.dispatchEvent(new Event("change"));
  }

  /**
   * @param {number} position
   * @returns {Promise<HTMLImageElement[] | null>} Decoded; null if the server no longer offers them.
   */
  async ready(position) {
    while (!this.#held.has(position)) {
      if (!this.#fetching) return null;
      await new Promise((resolve) => this.#arrivals.addEventListener("change", resolve, { once: true }));
    }
    return this.decode(position) ?? null;
  }

  /** @param {number} position Does nothing until its images have arrived. */
  decode(position) {
    const blobs = this.#held.get(position);
    if (blobs && !this.#decoded.has(position))
      this.#decoded.set(position, Promise.all(blobs.map(decodeImage)));
    return this.#decoded.get(position);
  }

  /** @param {number} position */
  release(position) {
    this.#decoded.get(position)?.then((images) => {
      for (const image of images) URL.revokeObjectURL(image.src);
    });
    this.#decoded.delete(position);
    this.#held.delete(position);
  }

  /**
   * Fetch one bundle. A slow download may take as long as it needs; only a silent one is given up.
   * @param {number} first
   * @param {number} count
   * @param {AbortSignal} signal
   */
  async #download(first, count, signal) {
    const stalled = new AbortController();
    let timer = setTimeout(() => stalled.abort(), STALL_MS);
    signal.addEventListener("abort", () => stalled.abort(), { signal: stalled.signal });
    const url = `${this.address}/images/${first}/${count}`;
    const response = await fetch(url, { signal: stalled.signal });
    if (isRefusal(response.status) && announceReply(url, await response.json()).refused) return "refused";
    if (!response.ok || !response.body) return null;
    let received = 0;
    const watch = new TransformStream({
      transform: (chunk, passOn) => {
        clearTimeout(timer);
        timer = setTimeout(() => stalled.abort(), STALL_MS);
        received += chunk.length;
        this.onProgress(received / Number(response.headers.get("Content-Length")));
        passOn.enqueue(chunk);
      },
    });
    return unpack(await new Response(response.body.pipeThrough(watch)).arrayBuffer(), count);
  }
}

/**
 * @param {ArrayBuffer} bytes For each trial a byte that counts its images; for each image its length, then itself.
 * @param {number} count
 */
function unpack(bytes, count) {
  const view = new DataView(bytes);
  let at = 0;
  const nextImage = () => {
    const length = view.getUint32(at);
    at += 4 + length;
    return new Blob([new Uint8Array(bytes, at - length, length)], { type: "image/jpeg" });
  };
  const trials = Array.from({ length: count }, () => Array.from({ length: view.getUint8(at++) }, nextImage));
  return at === bytes.byteLength ? trials : null;
}

/** @param {Blob} blob */
async function decodeImage(blob) {
  const image = new Image();
  Object.assign(image, { alt: "", decoding: "sync", draggable: false, src: URL.createObjectURL(blob) });
  await image.decode();
  return image;
}

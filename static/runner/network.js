// Calls the server, and tries again until it answers.

const REPLY_TIMEOUT_MS = 10_000;
const LONGEST_BACKOFF_MS = 4000;
const MAX_PROXY_REFUSALS = 4;

/** @typedef {{tab?: number, refused?: string}} Reply */

/** @type {{address: string, onReply: (reply: Reply) => void} | undefined} */
let followed;
/** @type {Promise<unknown> | undefined} */
let checkingIn;

/**
 * Hear every reply about the sitting that this page runs, before whoever asked for it does.
 * @param {string} address The sitting's path.
 * @param {(reply: Reply) => void} onReply
 */
export function followReplies(address, onReply) {
  followed = { address, onReply };
}

/**
 * @param {string} url
 * @param {Reply} reply
 */
export function announceReply(url, reply) {
  if (followed && url.startsWith(`${followed.address}/`)) followed.onReply(reply);
  return reply;
}

/** Ask for a reply with nothing to save, in case the sitting has been stopped or taken over. */
export function checkIn() {
  if (!followed) return undefined;
  checkingIn ??= call(`${followed.address}/events`, "reported", { kind: "check_in" }).finally(() => {
    checkingIn = undefined;
  });
  return checkingIn;
}

/** @param {Reply} reply */
export const isSittingGone = ({ refused }) => refused === "unknown" || refused === "withdrawn";

/**
 * Wait before another try: longer each time, but no longer than the connection is away.
 * @param {number} failures
 */
export function backOff(failures) {
  const delay = Math.min(250 * 2 ** failures, LONGEST_BACKOFF_MS) * (0.5 + Math.random() / 2);
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      removeEventListener("online", done);
      resolve(undefined);
    };
    const timer = setTimeout(done, delay);
    addEventListener("online", done);
  });
}

/** @param {number} status */
export const isRefusal = (status) => status >= 400 && status < 500 && status !== 408 && status !== 429;

/**
 * Ask until the server itself has answered or refused.
 * @param {string} url A sitting's path and one word more.
 * @param {string} expected A field of the server's reply. A captive portal's "200 OK" lacks it.
 * @param {object} [body] Makes it a POST.
 * @returns {Promise<any>} The reply, which has `refused` if it was.
 */
export async function call(url, expected, body) {
  const post = body && {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
  };
  let proxyRefusals = 0;
  for (let failures = 0; ; failures++) {
    const patience = REPLY_TIMEOUT_MS * Math.min(1 + failures / 2, 3);
    const response = await fetch(url, { ...post, signal: AbortSignal.timeout(patience) }).catch(() => null);
    const reply = await response?.json().catch(() => null);
    if (response?.ok && reply?.[expected] !== undefined) return announceReply(url, reply);
    if (response && isRefusal(response.status)) {
      if (reply?.refused) return announceReply(url, reply);
      // A proxy or a hotel's portal may refuse everything for a while. That is an outage, and says
      // nothing of this request, so it counts only once the server can be heard.
      if (body) {
        await call(url.replace(/\w+$/, "state"), "tab");
        if (++proxyRefusals === MAX_PROXY_REFUSALS) return { refused: `HTTP ${response.status}` };
      }
    }
    await backOff(failures);
  }
}

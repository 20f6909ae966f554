const REPLY_TIMEOUT_MS = 10_000;
const LONGEST_BACKOFF_MS = 4000;
const TRIES_AGAINST_A_STRANGER = 4;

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
  let strangeRefusals = 0;
  for (let failures = 0; ; failures++) {
    const patience = REPLY_TIMEOUT_MS * Math.min(1 + failures / 2, 3);
    const response = await fetch(url, { ...post, signal: AbortSignal.timeout(patience) }).catch(() => null);
    const reply = await response?.json().catch(() => null);
    if (response?.ok && reply?.[expected] !== undefined) return reply;
    if (response && isRefusal(response.status)) {
      if (reply?.refused) return reply;
      // A proxy or a hotel's portal may refuse everything for a while. That is an outage, and says
      // nothing of this request, so it counts only once the server can be heard.
      if (body) {
        await call(url.replace(/\w+$/, "state"), "tab");
        if (++strangeRefusals === TRIES_AGAINST_A_STRANGER) return { refused: `HTTP ${response.status}` };
      }
    }
    await backOff(failures);
  }
}

// localStorage where the browser allows it. Blocked or full storage throws, and callers then rely on the server.

/**
 * @param {string} key
 * @param {unknown} value
 * @returns {boolean} Whether it will outlive the page.
 */
export function save(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {string} key
 * @returns {any}
 */
export function load(key) {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} key */
export function forget(key) {
  if (load(key) !== null) localStorage.removeItem(key);
}

/**
 * Keep a value in this tab's history, which outlives a reload even where storage is blocked.
 * @param {string} name
 * @param {unknown} value
 */
export function saveInHistory(name, value) {
  history.replaceState({ ...history.state, [name]: value }, "");
}

/** @param {string} prefix */
export function keysStartingWith(prefix) {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  } catch {
    return [];
  }
}

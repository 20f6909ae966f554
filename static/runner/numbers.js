// Numbers as people type them. A browser's own number field changes under the mouse wheel, and drops a comma.

// The zeros of the Arabic, Persian, Devanagari, Bengali, Thai and full-width digits.
const ZEROS = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50, 0xff10];

/** @param {string} character */
function plainDigit(character) {
  const code = character.charCodeAt(0);
  const zero = ZEROS.find((each) => code >= each && code <= each + 9);
  return zero ? String(code - zero) : character;
}

/** @param {string} language */
export function decimalMark(language) {
  const locale = language.match(/^[a-z]+(-[a-z]{2}\b)?/i)?.[0]; // What follows may be nothing that Intl takes.
  return (0.5).toLocaleString(locale).includes(",") ? "," : ".";
}

/**
 * Return what a typed number can mean, with a point and no needless zeros: nothing if it is no number, and two
 * readings if its mark, not being the language's own, may divide thousands.
 * @param {string} typed
 * @param {string} ownMark The language's decimal mark.
 * @returns {string[]}
 */
export function readNumber(typed, ownMark) {
  const plain = typed
    .trim()
    .replace(/\p{Nd}/gu, plainDigit)
    .replace("−", "-");
  const found = plain.replace("٫", ownMark).match(/^([+-]?)(\d{0,15})(?:([.,])(\d{0,20}))?$/);
  if (!found || !/\d/.test(plain)) return [];
  const [, sign, whole, mark, fraction = ""] = found;
  const spell = (/** @type {string} */ digits, decimals = "") => {
    const size = `${BigInt(digits)}.${decimals}`.replace(/\.?0*$/, "");
    return sign === "-" && size !== "0" ? `-${size}` : size;
  };
  const mayBeThousands = mark !== ownMark && /^[1-9]\d{0,2}$/.test(whole) && fraction.length === 3;
  return mayBeThousands ? [spell(whole, fraction), spell(whole + fraction)] : [spell(whole, fraction)];
}

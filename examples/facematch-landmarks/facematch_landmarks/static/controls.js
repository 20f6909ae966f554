/** @import {ControlContext} from "../../../../static/types.js" */

const ARROW_STEP = 0.01;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Let the participant mark each landmark on the picture, by pointer or by keyboard.
 * @param {ControlContext} context
 */
export function markPoints({ root, images: [face], parameters: { landmarks }, text, answer, signal }) {
  /** @type {number[][]} Each x and y, as shares of the picture. */
  const points = [];
  /** @type {number[] | undefined} Where the arrow keys have moved to. */
  let cursor;
  const make = (/** @type {string} */ tag, /** @type {object} */ properties) =>
    Object.assign(document.createElement(tag), properties);
  const hint = make("p", { className: "landmark-hint", role: "status" });
  const undo = make("button", { textContent: text("landmarks_undo") });
  const done = make("button", { textContent: text("landmarks_done") });
  root.append(hint, undo, done);

  function draw() {
    const dots = [...points, ...(cursor ? [cursor] : [])].map(([x, y], index) => {
      const dot = make("span", { className: index < points.length ? "landmark" : "landmark next" });
      Object.assign(dot.style, { left: `${100 * x}%`, top: `${100 * y}%` });
      return dot;
    });
    while (face.nextSibling) face.nextSibling.remove();
    face.after(...dots);
    hint.textContent = text(`landmarks_${landmarks[points.length] ?? "all_marked"}`);
    undo.toggleAttribute("disabled", !points.length);
    done.toggleAttribute("disabled", points.length < landmarks.length);
  }

  const onPicture = (/** @type {number} */ share) => Number(Math.min(Math.max(share, 0), 1).toFixed(4));

  /** @param {number[]} point */
  function mark(point) {
    if (points.length < landmarks.length) points.push(point.map(onPicture));
    draw();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const arrow = ARROWS[event.key];
    if (arrow) cursor = (cursor ?? [0.5, 0.5]).map((at, axis) => onPicture(at + ARROW_STEP * arrow[axis]));
    else if (event.key === " " && cursor && event.target === document.body) mark(cursor);
    else return;
    event.preventDefault();
    draw();
  }

  /** @param {MouseEvent} event */
  function onClick({ clientX, clientY }) {
    const { left, top, width, height } = face.getBoundingClientRect();
    mark([(clientX - left) / width, (clientY - top) / height]);
  }

  face.addEventListener("click", onClick, { signal });
  addEventListener("keydown", onKey, { signal });
  undo.addEventListener("click", () => {
    points.pop();
    draw();
  });
  done.addEventListener("click", () => answer("marked", { points }));
  draw();
}

// A participant who reads nothing: presses each button as soon as it can be pressed, and notes when.
// The first trial is ready when its animation starts, which is after its images are decoded.

const note = (moment) => {
  sessionStorage[moment] ??= Date.now();
};
const pressed = new WeakSet();

(function look() {
  const button = document.querySelector("#agree:enabled, #continue");
  if (button && !pressed.has(button)) {
    pressed.add(button);
    note(button.id);
    button.click();
  }
  const decoded = [...document.querySelectorAll(".faces img")].filter((image) => image.naturalHeight === 400);
  if (decoded.length === 2 && document.querySelector(".faces").getAnimations().length) note("ready");
  else requestAnimationFrame(look);
})();
if (location.protocol === "http:") sessionStorage.opened ??= performance.timeOrigin;

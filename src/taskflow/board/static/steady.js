// A tap must land on what the person was looking at. So a button that has just appeared, moved, or come to mean
// something else ignores the pointer for a moment: about as long as a double tap or a person's reaction takes.

const MOMENT_MS = 600;
const PIXELS = 8;

export function steadily(change) {
  const before = visibleButtons();
  change();
  for (const [button, now] of visibleButtons()) {
    const was = before.get(button);
    if (!was || was.meaning !== now.meaning || Math.hypot(was.x - now.x, was.y - now.y) > PIXELS) hold(button);
  }
}

// For a page that a click has led to.
export function holdAll() {
  for (const button of visibleButtons().keys()) hold(button);
}

export function isHeldAt({ clientX, clientY }) {
  return [...visibleButtons().keys()].some((button) => {
    const { left, right, top, bottom } = button.getBoundingClientRect();
    return left <= clientX && clientX <= right && top <= clientY && clientY <= bottom && button.getAnimations().length;
  });
}

function hold(button) {
  button.animate({ pointerEvents: ["none", "none"] }, MOMENT_MS);
}

function visibleButtons() {
  const found = new Map();
  for (const button of document.querySelectorAll("main form button")) {
    const { x, y, bottom, width } = button.getBoundingClientRect();
    if (width && bottom > 0 && y < innerHeight) found.set(button, { x, y, meaning: meaningOf(button) });
  }
  return found;
}

function meaningOf({ form, value, textContent }) {
  const subjects = [...form.querySelectorAll("[type=hidden]:not([data-json])")].map((field) => field.value);
  return JSON.stringify([form.dataset.action, value, textContent, subjects]);
}

// A tap must land on what the person was looking at. So a button that has just appeared, moved, or come to mean
// something else ignores the pointer for a moment: about as long as a double tap or a person's reaction takes.

import { showToast } from "./toast.js";

const HOLD_MS = 600;
const TOLERANCE_PX = 8;

let lastClicked;

export function guardClick(event) {
  const { detail, target } = event;
  // The second half of a double click is not a second decision.
  // But on a touch screen, a tap on the next checkbox can be counted as that second half.
  const isNextTick = target.matches(".tick") && target !== lastClicked;
  if (detail > 1 && target.closest("main form button") && !isNextTick) event.preventDefault();
  if (detail === 1 && isHeldAt(event)) showToast("The page changed just then, so nothing was done. Press it again.", "warn");
  lastClicked = target;
}

// Runs a change to the page, and holds the buttons that it affects.
export function withClickGuard(change) {
  const before = visibleButtons();
  change();
  for (const [button, now] of visibleButtons()) {
    const was = before.get(button);
    if (!was || was.meaning !== now.meaning || Math.hypot(was.x - now.x, was.y - now.y) > TOLERANCE_PX) hold(button);
  }
}

// For a page that a click has led to.
export function holdAll() {
  for (const button of visibleButtons().keys()) hold(button);
}

function isHeldAt({ clientX, clientY }) {
  return [...visibleButtons().keys()].some((button) => {
    const { left, right, top, bottom } = button.getBoundingClientRect();
    return left <= clientX && clientX <= right && top <= clientY && clientY <= bottom && button.getAnimations().length;
  });
}

function hold(button) {
  button.animate({ pointerEvents: ["none", "none"] }, HOLD_MS);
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

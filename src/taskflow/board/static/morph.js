// Bringing the page up to date in place, so that focus, scrolling, selections and typed text survive.

import { isChanged } from "./drafts.js";

// These belong to the browser or the scripts.
const KEPT_ATTRIBUTES = ["open", "aria-busy", "style", "tabindex"];

export function morph(current, fresh) {
  if (!(current instanceof Element)) {
    if (current.nodeValue !== fresh.nodeValue) current.nodeValue = fresh.nodeValue;
  } else if (!current.isEqualNode(fresh) && !current.matches("[data-frozen]") && !isDraft(current)) {
    // Keep the item's height when its claim disappears, so that the next checkbox doesn't move.
    if (current.matches(".items > li:has(.claim)") && !fresh.querySelector(".claim")) {
      current.style.minHeight = `${current.getBoundingClientRect().height}px`;
    }
    copyAttributes(current, fresh);
    if (current.matches("[data-keep-places]") && (fresh.querySelector("article") || holdsDraft(current))) morphCards(current, fresh);
    else morphChildren(current, fresh);
    // A field that was typed in and put back ignores its new default, and would save the old value over it.
    if (current instanceof HTMLFormElement) current.reset();
  }
}

function isDraft(node) {
  return node instanceof HTMLFormElement && [...node.elements].some(isChanged);
}

function holdsDraft(node) {
  return node instanceof Element && [node, ...node.querySelectorAll("form")].some(isDraft);
}

function copyAttributes(current, fresh) {
  for (const name of current.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !KEPT_ATTRIBUTES.includes(name)) current.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
}

// Children are matched by id, or else by their order among those of the same tag.
function keyed(parent) {
  const seen = new Map();
  return new Map(
    [...parent.childNodes].map((node) => {
      const kind = node.id ? `#${node.id}` : node.nodeName;
      seen.set(kind, (seen.get(kind) ?? 0) + 1);
      return [`${kind} ${seen.get(kind)}`, node];
    }),
  );
}

function morphChildren(current, fresh) {
  const present = keyed(current);
  const wanted = keyed(fresh);
  const drafts = new Set();
  for (const [key, node] of present) {
    if (wanted.has(key)) continue;
    if (holdsDraft(node)) drafts.add(node);
    else node.remove();
  }
  let previous = null;
  for (const [key, node] of wanted) {
    const child = present.get(key) ?? node;
    // A renamed row goes below its draft, and so takes its place when that goes.
    const next = previous ? previous.nextElementSibling : current.firstElementChild;
    if (child !== node) morph(child, node);
    else if (drafts.has(next)) previous = next;
    if (child === node || !canStay(child, previous)) previous ? previous.after(child) : current.prepend(child);
    previous = child;
  }
}

// A card that is gone leaves a gap, so that the others keep their places. A new one goes last, and closes the gaps.
function morphCards(current, fresh) {
  const keyOf = (card) => `${card.id} ${card.dataset.subject}`;
  const wanted = new Map([...fresh.children].map((card) => [keyOf(card), card]));
  for (const card of [...current.children]) {
    const key = keyOf(card);
    if (wanted.has(key)) morph(card, wanted.get(key));
    else if (!card.matches("article, .gap")) card.remove();
    else if (holdsDraft(card)) markSettled(card);
    else if (card.matches("article")) card.replaceWith(gapFor(card));
    wanted.delete(key);
  }
  if (wanted.size) current.querySelectorAll(".gap").forEach((gap) => gap.remove());
  current.append(...wanted.values());
}

// The card stays, so that its draft can be copied.
function markSettled(card) {
  if (card.querySelector("[aria-busy], .notice")) return;
  const textContent = "This question is no longer open, so your text was not sent.";
  card.append(Object.assign(document.createElement("p"), { className: "notice warn", role: "status", textContent }));
  for (const button of card.querySelectorAll(".choices button, button[form]")) button.disabled = true;
}

function gapFor(card) {
  const gap = Object.assign(document.createElement("p"), { className: "gap", textContent: "No longer waiting here." });
  gap.style.height = `${card.getBoundingClientRect().height}px`;
  return gap;
}

// Moving an element takes the focus out of it, so one that already comes later stays, and the text around it moves.
function canStay(node, previous) {
  if (!(node instanceof Element)) return node.previousSibling === previous;
  return !previous || previous.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING;
}

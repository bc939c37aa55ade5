// What is typed into a form with data-draft outlives Back and a reload. It is kept under that name: a browser would
// put it back by position, which may be another question's by then.

import { isChanged, original, setOriginal, typedFields } from "./fields.js";
import { project } from "./request.js";

const restored = new WeakSet();
// By form, the entries that have left its field and are not saved yet.
export const unsent = new WeakMap();

export function handleDrafts() {
  restoreDrafts();
  document.addEventListener("refreshed", restoreDrafts);
  document.addEventListener("input", ({ target }) => target.form && saveDraft(target.form));
}

export function saveDraft(form) {
  if (!form.dataset.draft) return;
  const ahead = unsent.get(form) ?? [];
  const changed = typedFields(form).filter((field) => ahead.length || isChanged(field));
  const draft = changed.map((field) => ({ name: field.name, value: [...ahead, field.value].join("\n"), was: original(field) }));
  if (draft.length) sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
  else sessionStorage.removeItem(keyOf(form));
}

function restoreDrafts() {
  for (const form of document.querySelectorAll("form[data-draft]")) {
    if (restored.has(form)) continue;
    restored.add(form);
    for (const { name, value, was } of JSON.parse(sessionStorage.getItem(keyOf(form))) ?? []) {
      const field = typedFields(form).find((field) => field.name === name);
      if (!field) continue;
      // With the text that it began from, so that a change made meanwhile is still noticed.
      setOriginal(field, was);
      field.value = value;
      form.closest("details")?.setAttribute("open", "");
    }
  }
}

// Another project's board may come to have this port.
export function draftKey(name) {
  return `draft ${project} ${name}`;
}

const keyOf = (form) => draftKey(form.dataset.draft);

// The board's search and filters.

import { setOriginal, editableFields } from "./drafts.js";
import { refresh } from "./live.js";

export function handleSearch() {
  document.addEventListener("submit", ({ target }) => target.matches("[role=search]") && filter(target));
  document.addEventListener("change", ({ target }) => target.matches("[role=search] select") && filter(target.form));
  document.addEventListener("input", ({ target }) => {
    if (target.matches("[type=search]") && !target.value) filter(target.form);
  });
  document.addEventListener("keydown", ({ target, key }) => {
    if (key !== "Escape" || !target.matches("[type=search]")) return;
    target.value = "";
    filter(target.form);
  });
}

// In place: an arrow key changes a select, and loading a page would take the focus out of it.
function filter(form) {
  const query = String(new URLSearchParams([...new FormData(form)].filter(([, value]) => value)));
  // Once applied, the values no longer count as a draft, which a refresh would leave alone.
  for (const field of editableFields(form)) setOriginal(field, field.value);
  history.replaceState(null, "", query ? `/?${query}` : "/");
  refresh();
}

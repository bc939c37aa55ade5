// A draft is what has been typed into a form and not saved yet. With data-draft, it survives Back and a reload. It is
// stored under that name: a browser would restore it by position, which may be another question's by then.

const restored = new WeakSet();
// For each form, the entries that were submitted and are not saved yet.
export const unsent = new WeakMap();

export function handleDrafts() {
  restoreDrafts();
  document.addEventListener("refreshed", restoreDrafts);
  document.addEventListener("input", ({ target }) => target.form && saveDraft(target.form));
}

export function saveDraft(form) {
  if (!form.dataset.draft) return;
  const queued = unsent.get(form) ?? [];
  const changed = editableFields(form).filter((field) => queued.length || isChanged(field));
  const draft = changed.map((field) => ({ name: field.name, value: [...queued, field.value].join("\n"), was: original(field) }));
  if (draft.length) sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
  else sessionStorage.removeItem(keyOf(form));
}

function restoreDrafts() {
  for (const form of document.querySelectorAll("form[data-draft]")) {
    if (restored.has(form)) continue;
    restored.add(form);
    for (const { name, value, was } of JSON.parse(sessionStorage.getItem(keyOf(form))) ?? []) {
      const field = editableFields(form).find((field) => field.name === name);
      if (!field) continue;
      // Restore the original too, so that a change that someone made meanwhile is still noticed.
      setOriginal(field, was);
      field.value = value;
      form.closest("details")?.setAttribute("open", "");
    }
  }
}

// Another project's board may take over this port.
export function draftKey(name) {
  return `draft ${document.documentElement.dataset.project} ${name}`;
}

const keyOf = (form) => draftKey(form.dataset.draft);

export function editableFields(form) {
  return [...form.querySelectorAll("textarea[name], select[name], input[name]:not([type=hidden], [type=checkbox])")];
}

export function isChanged(field) {
  if (field instanceof HTMLSelectElement) return field.value !== original(field);
  if (!field.matches("input, textarea")) return false;
  // A browser cleans what it is given: it shows a date that it can't read as none.
  const untouched = field.cloneNode();
  untouched.value = field.defaultValue;
  return field.value !== untouched.value;
}

// What the field held before the person changed it.
export function original(field) {
  if (!(field instanceof HTMLSelectElement)) return field.defaultValue;
  return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0]).value;
}

export function setOriginal(field, text) {
  const { value } = field;
  if (field instanceof HTMLSelectElement) {
    if (![...field.options].some((option) => option.value === text)) field.add(new Option(text, text));
    for (const option of field.options) option.defaultSelected = option.value === text && !!text;
  } else {
    field.defaultValue = text;
  }
  if (field.value !== value) field.value = value;
}

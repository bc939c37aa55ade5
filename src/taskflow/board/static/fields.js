// What a form's fields hold, and what they held before the person changed them.

export function typedFields(form) {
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

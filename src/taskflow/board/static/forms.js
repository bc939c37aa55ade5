// A form with data-action is sent as JSON to /actions/<name>, and the outcome is shown without leaving the page.
// Its options:
//   data-quiet         Show no message on success.
//   data-changes-only  Send only the changed fields.
//   data-clears        Empty the field at once, for the next entry. With "lines", each line is an entry.
//   data-ask-notes     Prompt for notes first.

import { guardClick, holdAll, withClickGuard } from "./click-guard.js";
import { isChanged, original, saveDraft, setOriginal, editableFields, unsent } from "./drafts.js";
import { refresh, request } from "./live.js";
import { showToast } from "./toast.js";

// Where a reply waits for the page that it redirects to.
const FLASH_KEY = "notice";

export function handleForms() {
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    const { target: form, submitter } = event;
    if ("clears" in form.dataset) sendEntries(form, submitter);
    else if (form.dataset.action && !form.ariaBusy) send(form, submitter);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    // A browser would press the form's first button, such as Approve.
    if (event.target.matches("[type=checkbox]")) event.preventDefault();
    if (event.target.matches("[data-clears=lines] textarea")) {
      event.preventDefault();
      event.target.form.requestSubmit();
    }
  });
  document.addEventListener("click", guardClick, { capture: true });

  const flash = JSON.parse(sessionStorage.getItem(FLASH_KEY));
  sessionStorage.removeItem(FLASH_KEY);
  if (flash) {
    showToast(flash.message, flash.has_warning ? "warn" : "good");
    holdAll();
  }
}

async function send(form, button) {
  const values = valuesOf(form, button);
  if ("askNotes" in form.dataset) {
    values.notes = prompt("This project needs notes on a done item. What was done, and how was it checked?");
    if (!values.notes) return;
  }
  const sent = new Map(editableFields(form).map((field) => [field, field.value]));
  form.ariaBusy = "true";
  const reply = await act(button?.dataset.action ?? form.dataset.action, values);
  form.ariaBusy = null;
  if (!reply) return;
  if (reply.error) {
    // The person has now been shown these texts, so saving again may replace them.
    for (const [name, text] of Object.entries(reply.current ?? {})) setOriginal(form.elements[name], text);
    saveDraft(form);
  } else {
    resetAfterSave(form, sent);
  }
  report(form, button, reply);
}

// The field is emptied at once, so that the person can go on typing. Entries that aren't saved are put back.
async function sendEntries(form, button) {
  const [field] = editableFields(form);
  const isSending = unsent.has(form);
  const queue = unsent.get(form) ?? [];
  const texts = form.dataset.clears === "lines" ? field.value.split("\n") : [field.value];
  queue.push(...texts.filter((text) => text.trim()));
  unsent.set(form, queue);
  field.value = "";
  saveDraft(form);
  if (isSending) return;

  const refusals = [];
  while (refusals.length < queue.length) {
    const reply = await act(form.dataset.action, { ...valuesOf(form), [field.name]: queue[refusals.length] });
    if (!reply || reply.error) {
      refusals.push(reply);
    } else {
      queue.splice(refusals.length, 1);
      saveDraft(form);
      report(form, button, reply);
    }
  }
  unsent.delete(form);
  if (queue.length) putBack(field, `${queue.join("\n")}\n`);
  saveDraft(form);
  const refusal = refusals.find(Boolean);
  if (refusal) report(form, button, refusal);
}

function putBack(field, text) {
  const { selectionStart, selectionEnd } = field;
  field.value = text + field.value;
  field.setSelectionRange(selectionStart + text.length, selectionEnd + text.length);
  field.rows = Math.min(field.value.split("\n").length, 10);
}

function resetAfterSave(form, sent) {
  const editedSince = [...sent].filter(([field, value]) => field.value !== value);
  if (editedSince.length && "changesOnly" in form.dataset) {
    for (const [field, value] of sent) setOriginal(field, value);
    return saveDraft(form);
  }
  // A draft answer would keep its question on the page, even after Dismiss has settled that.
  for (const each of form.closest("article")?.querySelectorAll("form") ?? [form]) {
    if (each !== form || !editedSince.length) each.reset();
    saveDraft(each);
  }
}

function report(form, button, reply) {
  if (reply.go_to) {
    sessionStorage.setItem(FLASH_KEY, JSON.stringify(reply));
    return location.assign(reply.go_to);
  }
  withClickGuard(() => {
    if (reply.error) {
      showToast(reply.error, "bad", reply.control);
      button?.scrollIntoView({ block: "nearest" });
    } else if (reply.has_warning) {
      showToast(reply.message, "warn", reply.control);
    } else {
      showToast("quiet" in form.dataset ? "" : reply.message, "good");
    }
  });
  refresh();
}

// Returns nothing if the board asked a question first, and the person said no.
async function act(action, values, agreed = "") {
  const reply = await post(action, { ...values, agreed });
  if (!reply.question) return reply;
  return confirm(reply.question) ? act(action, values, reply.question) : undefined;
}

async function post(action, values) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await request(`/actions/${action}`, { method: "POST", headers, body: JSON.stringify(values) });
    const isJson = response.headers.get("content-type") === "application/json";
    return isJson ? await response.json() : { error: await response.text() };
  } catch {
    return { error: "The board didn't answer. What you typed is still here; try again when it is back." };
  }
}

function valuesOf(form, button) {
  // Sending only what was changed leaves alone what an agent has changed meanwhile.
  const changesOnly = "changesOnly" in form.dataset;
  const typed = editableFields(form).filter((field) => !changesOnly || isChanged(field));
  const fields = [...form.querySelectorAll("[type=hidden]"), ...typed, ...(button?.name ? [button] : [])];
  const values = Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
  for (const box of form.querySelectorAll("[type=checkbox]")) {
    (values[box.name] ??= []).push(...(box.checked ? [valueOf(box)] : []));
  }
  if (changesOnly && values.task_id) values.was = Object.fromEntries(typed.map((field) => [field.name, original(field)]));
  return values;
}

function valueOf({ dataset, value }) {
  if ("lines" in dataset) return value.split("\n");
  if ("number" in dataset) return Number(value);
  return "json" in dataset ? JSON.parse(value) : value;
}

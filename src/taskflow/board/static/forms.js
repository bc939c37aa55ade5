// A form with data-action is sent as JSON to /actions/<name>, and the outcome is shown without leaving the page.

import { refresh } from "./live.js";
import { isChanged } from "./morph.js";

const NOTICE_MS = 5000;
const CARRIED = "notice";
let fading;

export function handleForms() {
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.target.matches("[role=search]")) filter(event.target);
    else if (!event.target.ariaBusy) send(event.target, event.submitter);
  });
  document.addEventListener("change", ({ target }) => {
    if (target.matches("[role=search] select")) target.form.requestSubmit();
  });
  const carried = sessionStorage.getItem(CARRIED);
  sessionStorage.removeItem(CARRIED);
  if (carried) tell(carried, "good");
}

// In place: an arrow key changes a select, and loading a page would take the focus out of it.
function filter(form) {
  const query = String(new URLSearchParams([...new FormData(form)].filter(([, value]) => value)));
  // What was applied is no draft any more, and whatever differs from it is one.
  for (const input of form.querySelectorAll("input")) input.defaultValue = input.value;
  for (const option of form.querySelectorAll("option")) option.defaultSelected = option.selected && !!option.value;
  history.replaceState(null, "", query ? `/?${query}` : "/");
  refresh();
}

async function send(form, button) {
  const values = valuesOf(form, button);
  if ("askNotes" in form.dataset) {
    values.notes = prompt("This project needs notes on a done item. What was done, and how was it checked?");
    if (!values.notes) return;
  }
  form.ariaBusy = "true";
  const reply = await post(form.dataset.action, values);
  form.ariaBusy = null;
  if (reply.error) return tell(reply.error, "bad", reply.control);
  // A draft answer would keep its question on the page, even after a choice has settled that.
  for (const each of form.closest("article")?.querySelectorAll("form") ?? [form]) each.reset();
  if (reply.go_to) {
    sessionStorage.setItem(CARRIED, reply.message);
    return location.assign(reply.go_to);
  }
  if (reply.has_warning) tell(reply.message, "warn", reply.control);
  else tell("quiet" in form.dataset ? "" : reply.message, "good");
  refresh();
}

async function post(action, values) {
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(`/actions/${action}`, { method: "POST", headers, body: JSON.stringify(values) });
    const isJson = response.headers.get("content-type") === "application/json";
    return isJson ? await response.json() : { error: await response.text() };
  } catch {
    return { error: "The board didn't answer. What you typed is still here; try again when it is back." };
  }
}

function valuesOf(form, button) {
  // Sending only what was changed leaves alone what an agent has changed meanwhile.
  const isWanted = (field) => !("changesOnly" in form.dataset) || field.type === "hidden" || isChanged(field);
  const fields = [...form.querySelectorAll("[name]:not(button)")].filter(isWanted);
  if (button?.name) fields.push(button);
  return Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
}

function valueOf({ dataset, value }) {
  if ("lines" in dataset) return value.split("\n");
  if ("number" in dataset) return Number(value);
  return "json" in dataset ? JSON.parse(value) : value;
}

function tell(text, tone, control) {
  const toast = document.getElementById("toast");
  const clear = () => toast.replaceChildren();
  clearTimeout(fading);
  if (!text) return clear();
  const notice = Object.assign(document.createElement("div"), { className: `notice ${tone}` });
  const message = Object.assign(document.createElement("p"), { textContent: text });
  if (control) {
    const link = Object.assign(document.createElement("a"), { textContent: control.label, href: control.href });
    message.append("\n", link);
  }
  notice.append(
    message,
    Object.assign(document.createElement("button"), { textContent: "Close", className: "quiet", onclick: clear }),
  );
  toast.replaceChildren(notice);
  if (tone === "good") fading = setTimeout(clear, NOTICE_MS);
}

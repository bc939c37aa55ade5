// Commenting on passages of a plan. The draft outlives a reload, since a changed plan calls for one.

import { draftKey } from "./drafts.js";
import { withClickGuard } from "./click-guard.js";

const byId = (id) => document.getElementById(id);

export function handleReviews() {
  let currentForm;
  // A live update can bring the form, as when a branch with the plan is checked out.
  function update() {
    const form = byId("verdict");
    if (!form) return;
    if (form !== currentForm) setUp((currentForm = form));
    byId("outdated").hidden = byId("latest-plan")?.dataset.fingerprint === form.elements.seen.value;
    byId("your-review").hidden = byId("latest-plan")?.hasAttribute("data-closed");
  }

  update();
  document.addEventListener("refreshed", update);
  document.addEventListener("selectionchange", () => {
    if (currentForm?.isConnected) byId("comment-on-selection").hidden = !selectedPassage() || byId("your-review").hidden;
  });
}

function selectedPassage() {
  const selection = getSelection();
  return byId("reading").contains(selection.anchorNode) ? selection.toString().trim() : "";
}

function setUp(form) {
  const list = byId("remarks");
  const floating = byId("comment-on-selection");
  const { task_id: task, remarks, reason } = form.elements;
  const key = draftKey(`review ${task.value}`);

  function save() {
    const made = [...list.children].map((row) => ({
      quote: row.querySelector(".quote").value,
      text: row.querySelector(".text").value,
    }));
    remarks.value = JSON.stringify(made);
    sessionStorage.setItem(key, JSON.stringify({ made, reason: reason.value }));
  }

  function add({ quote, text }) {
    const row = byId("remark").content.firstElementChild.cloneNode(true);
    row.querySelector(".quote").value = quote;
    row.querySelector(".text").value = text;
    row.querySelector("button").onclick = () => {
      withClickGuard(() => row.remove());
      save();
      byId("add-remark").focus({ preventScroll: true });
    };
    list.append(row);
    save();
    return row;
  }

  for (const button of [floating, byId("add-remark")]) {
    button.onmousedown = (event) => event.preventDefault(); // Or the click would clear the selection first.
    button.onclick = () => {
      const quote = selectedPassage();
      withClickGuard(() => add({ quote, text: "" }).querySelector(quote ? ".text" : ".quote").focus());
      floating.hidden = true;
    };
  }
  form.addEventListener("input", save);
  form.addEventListener("reset", () => sessionStorage.removeItem(key));

  const draft = JSON.parse(sessionStorage.getItem(key));
  if (draft) {
    reason.value = draft.reason;
    draft.made.forEach(add);
  }
}

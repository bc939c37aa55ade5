// Commenting on passages of a plan. The draft outlives a reload, since a changed plan calls for one.

export function setUpReview() {
  const byId = (id) => document.getElementById(id);
  const form = byId("verdict");
  const list = byId("remarks");
  const floating = byId("comment-on-selection");
  const { task_id: task, seen, remarks, reason } = form.elements;
  const draftKey = `review ${task.value}`;

  function selectedPassage() {
    const selection = getSelection();
    return byId("plan-text")?.contains(selection.anchorNode) ? selection.toString().trim() : "";
  }

  function save() {
    const made = [...list.children].map((row) => ({
      quote: row.querySelector(".quote").value,
      text: row.querySelector(".text").value,
    }));
    remarks.value = JSON.stringify(made);
    sessionStorage.setItem(draftKey, JSON.stringify({ made, reason: reason.value }));
  }

  function add({ quote, text }) {
    const row = byId("remark").content.firstElementChild.cloneNode(true);
    row.querySelector(".quote").value = quote;
    row.querySelector(".text").value = text;
    row.querySelector("button").onclick = () => {
      row.remove();
      save();
      byId("add-remark").focus();
    };
    list.append(row);
    save();
    return row;
  }

  for (const button of [floating, byId("add-remark")]) {
    button.onmousedown = (event) => event.preventDefault(); // Or the click would clear the selection first.
    button.onclick = () => {
      const quote = selectedPassage();
      add({ quote, text: "" }).querySelector(quote ? ".text" : ".quote").focus();
      floating.hidden = true;
    };
  }
  document.addEventListener("selectionchange", () => (floating.hidden = !selectedPassage()));
  document.addEventListener("refreshed", () => {
    if (byId("outdated")) byId("outdated").hidden = byId("latest-plan")?.dataset.fingerprint === seen.value;
  });
  form.addEventListener("input", save);
  form.addEventListener("reset", () => sessionStorage.removeItem(draftKey));

  const draft = JSON.parse(sessionStorage.getItem(draftKey));
  if (draft) {
    reason.value = draft.reason;
    draft.made.forEach(add);
  }
}

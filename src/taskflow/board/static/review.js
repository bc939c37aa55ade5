// Commenting on passages of a plan. The draft outlives a reload, since a changed plan calls for one.

const byId = (id) => document.getElementById(id);

export function handleReviews() {
  let known;
  // A live update can bring the form, as when a branch with the plan is checked out.
  function update() {
    const form = byId("verdict");
    if (!form) return;
    if (form !== known) setUp((known = form));
    byId("outdated").hidden = byId("latest-plan")?.dataset.fingerprint === form.elements.seen.value;
  }

  update();
  document.addEventListener("refreshed", update);
  document.addEventListener("selectionchange", () => {
    if (known?.isConnected) byId("comment-on-selection").hidden = !selectedPassage();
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
  const draftKey = `review ${task.value}`;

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
  form.addEventListener("input", save);
  form.addEventListener("reset", () => sessionStorage.removeItem(draftKey));

  const draft = JSON.parse(sessionStorage.getItem(draftKey));
  if (draft) {
    reason.value = draft.reason;
    draft.made.forEach(add);
  }
}

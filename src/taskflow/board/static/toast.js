// The outcome of an action, at the foot of the window. The page makes room for it, so that it covers no control.

const NOTICE_MS = 5000;
let fading;

export function showToast(text, tone, control) {
  clearTimeout(fading);
  if (!text) return show();
  const notice = Object.assign(document.createElement("div"), { className: `notice ${tone}` });
  const message = Object.assign(document.createElement("p"), { textContent: text, tabIndex: 0 });
  if (control) {
    const link = Object.assign(document.createElement("a"), { textContent: control.label, href: control.href });
    message.append("\n", link);
  }
  const close = Object.assign(document.createElement("button"), { textContent: "Close", className: "quiet" });
  close.onclick = () => show();
  notice.append(message, close);
  show(notice);
  if (tone === "good") fading = setTimeout(show, NOTICE_MS);
}

function show(...notices) {
  const toast = document.getElementById("toast");
  toast.replaceChildren(...notices);
  // The room stays when the toast goes, or the page would jump.
  if (notices.length) document.documentElement.style.setProperty("--toast-room", `${toast.offsetHeight + 32}px`);
}

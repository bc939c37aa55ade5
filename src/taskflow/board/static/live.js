// The connection to the board. Any event makes the page fetch itself again.

import { morph } from "./morph.js";
import { withClickGuard } from "./click-guard.js";

const RETRY_MS = 1000;
const HIDDEN_POLL_MS = 2000;
const CLOCK_MS = 30000; // Leases and timers move on without any event.

let isFetching = false;
let isStale = false;
let version;

// Every request carries the token, and names the project that the page shows.
export function request(url, options = {}) {
  const access = {
    "X-Taskflow-Token": localStorage.getItem("token"),
    "X-Taskflow-Project": document.documentElement.dataset.project,
  };
  return fetch(url, { ...options, headers: { ...options.headers, ...access } });
}

export async function refresh() {
  isStale = true;
  if (isFetching) return;
  isFetching = true;
  try {
    while (isStale) {
      isStale = false;
      const url = location.href;
      const response = await request(url, { headers: { "X-Refresh": "1" } });
      const html = await response.text();
      if (url === location.href && response.headers.get("content-type")?.startsWith("text/html")) show(html);
    }
  } catch {
    // The board is unreachable. The event stream notices that too, and refreshes when it is back.
  } finally {
    isFetching = false;
  }
}

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  document.title = page.title;
  document.documentElement.dataset.theme = page.documentElement.dataset.theme;
  const restoreFocus = rememberFocus();
  withClickGuard(() => {
    for (const id of ["masthead", "main"]) morph(document.getElementById(id), page.getElementById(id));
    document.dispatchEvent(new Event("refreshed"));
  });
  restoreFocus();
}

// If the focused element is removed, the row that takes its place gets the focus. A button must not: a repeated key
// would press it.
function rememberFocus() {
  const focused = document.activeElement;
  const places = [];
  for (let node = focused; node.parentElement; node = node.parentElement) {
    places.push([node.parentElement, [...node.parentElement.children].indexOf(node)]);
  }
  return () => {
    let target = focused;
    if (!focused.isConnected) {
      const [parent, index] = places.find(([parent]) => parent.isConnected);
      const next = parent.children[index] ?? parent.lastElementChild;
      target = next?.matches("li, article, .gap") ? next : parent;
      target.tabIndex = -1;
    }
    if (document.activeElement !== target) target.focus({ preventScroll: true });
  };
}

// EventSource can't send the token.
async function readEvents(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    const events = lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6)));
    // Every call is logged, but that alone changes only the audit trail and a request for trust.
    if (events.some(({ entity }) => entity !== "log" || document.querySelector("#log, [id^=trust-]"))) refresh();
  }
}

function showConnection(isOpen, refusal = "") {
  withClickGuard(() => {
    document.getElementById("offline").hidden = isOpen || !!refusal;
    Object.assign(document.getElementById("refused"), { textContent: refusal, hidden: !refusal });
  });
}

export function followChanges() {
  let connection;
  let retry;

  async function connect() {
    clearTimeout(retry);
    connection?.abort();
    // A browser allows six connections to a host, so hidden tabs give theirs up.
    if (document.hidden) return;
    const { signal } = (connection = new AbortController());
    let refusal = "";
    try {
      const response = await request("/events?page", { signal });
      if (response.ok) {
        showConnection(true);
        refresh();
        await readEvents(response);
      } else if ([401, 409].includes(response.status)) {
        refusal = await response.text();
      }
    } catch {
      // The board is unreachable.
    }
    if (signal.aborted) return;
    showConnection(false, refusal);
    retry = setTimeout(connect, RETRY_MS);
  }

  connect();
  document.addEventListener("visibilitychange", connect);
  setInterval(() => !document.hidden && document.querySelector(".claim, time, #running") && refresh(), CLOCK_MS);
  setInterval(() => document.hidden && refreshIfChanged(), HIDDEN_POLL_MS);
}

// This keeps the count in a hidden tab's title true.
async function refreshIfChanged() {
  const latest = await request("/version").then((response) => response.text(), () => version);
  if (latest !== version) refresh();
  version = latest;
}

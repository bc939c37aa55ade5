// Keeping the page current: any event makes it fetch itself again.

import { morph } from "./morph.js";
import { request } from "./request.js";
import { steadily } from "./steady.js";

const RETRY_MS = 1000;
const HIDDEN_MS = 2000;
const CLOCK_MS = 30000; // Leases and timers move on without any event.

let fetching = false;
let wanted = false;
let version;

export async function refresh() {
  wanted = true;
  if (fetching) return;
  fetching = true;
  try {
    while (wanted) {
      wanted = false;
      const address = location.href;
      const response = await request(address, { headers: { "X-Refresh": "1" } });
      const html = await response.text();
      if (address === location.href && response.headers.get("content-type")?.startsWith("text/html")) show(html);
    }
  } catch {
    // The board is away. The event stream notices that too, and refreshes when it is back.
  } finally {
    fetching = false;
  }
}

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  document.title = page.title;
  document.documentElement.dataset.theme = page.documentElement.dataset.theme;
  const restoreFocus = rememberFocus();
  steadily(() => {
    for (const id of ["masthead", "main"]) morph(document.getElementById(id), page.getElementById(id));
    document.dispatchEvent(new Event("refreshed"));
  });
  restoreFocus();
}

// Cards change places, and rows go. Then the focus goes to the row in that place, and not to a button, which a
// repeated key would press.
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
    // Every call is logged, but only these two pages can change by that alone.
    if (events.some(({ entity }) => entity !== "log" || document.querySelector("#log, [id^=trust-]"))) refresh();
  }
}

function showConnection(isOpen, refusal = "") {
  steadily(() => {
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
      // The board is away.
    }
    if (signal.aborted) return;
    showConnection(false, refusal);
    retry = setTimeout(connect, RETRY_MS);
  }

  connect();
  document.addEventListener("visibilitychange", connect);
  setInterval(() => !document.hidden && document.querySelector(".claim, time, #running") && refresh(), CLOCK_MS);
  setInterval(() => document.hidden && refreshIfChanged(), HIDDEN_MS);
}

// This keeps the count in a hidden tab's title true.
async function refreshIfChanged() {
  const latest = await request("/version").then((response) => response.text(), () => version);
  if (latest !== version) refresh();
  version = latest;
}

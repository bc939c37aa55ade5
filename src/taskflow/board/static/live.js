// Keeping the page current: any event makes it fetch itself again.

import { morph } from "./morph.js";
import { steadily } from "./steady.js";

const RETRY_MS = 2000;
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
      const response = await fetch(address, { headers: { "X-Refresh": "1" } });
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
  const focused = document.activeElement;
  steadily(() => {
    for (const id of ["masthead", "main"]) morph(document.getElementById(id), page.getElementById(id));
    document.dispatchEvent(new Event("refreshed"));
  });
  if (document.activeElement !== focused) focused.focus({ preventScroll: true }); // Cards change places.
}

export function followChanges() {
  const offline = document.getElementById("offline");
  let events;
  let retry;

  function connect() {
    clearTimeout(retry);
    events?.close();
    // A browser allows six connections to a host, so hidden tabs give theirs up.
    if (document.hidden) return;
    events = new EventSource("/events?page");
    events.onmessage = ({ data }) => {
      // Every call is logged, but only these two pages can change by that alone.
      if (JSON.parse(data).entity !== "log" || document.querySelector("#log, [id^=trust-]")) refresh();
    };
    events.onopen = () => {
      steadily(() => (offline.hidden = true));
      refresh();
    };
    events.onerror = () => {
      steadily(() => (offline.hidden = false));
      if (events.readyState === EventSource.CLOSED) retry = setTimeout(connect, RETRY_MS);
    };
  }

  connect();
  document.addEventListener("visibilitychange", connect);
  setInterval(() => !document.hidden && document.querySelector(".claim, time, #running") && refresh(), CLOCK_MS);
  setInterval(() => document.hidden && refreshIfChanged(), HIDDEN_MS);
}

// This keeps the count in a hidden tab's title true.
async function refreshIfChanged() {
  const latest = await fetch("/version").then((response) => response.text(), () => version);
  if (latest !== version) refresh();
  version = latest;
}

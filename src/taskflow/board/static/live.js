// Keeping the page current: any event makes it fetch itself again.

import { morph } from "./morph.js";

const RETRY_MS = 2000;
const CLOCK_MS = 30000; // Leases and timers move on without any event.

let fetching = false;
let wanted = false;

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
  for (const id of ["masthead", "main"]) morph(document.getElementById(id), page.getElementById(id));
  if (document.activeElement !== focused) focused.focus({ preventScroll: true }); // Cards change places.
  document.dispatchEvent(new Event("refreshed"));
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
    events = new EventSource("/events");
    events.onmessage = refresh;
    events.onopen = () => {
      offline.hidden = true;
      refresh();
    };
    events.onerror = () => {
      offline.hidden = false;
      if (events.readyState === EventSource.CLOSED) retry = setTimeout(connect, RETRY_MS);
    };
  }

  connect();
  document.addEventListener("visibilitychange", connect);
  setInterval(() => document.querySelector(".claim, time, #running") && refresh(), CLOCK_MS);
}

import { morph } from "./morph.js";
import { light, reveal } from "./picture.js";

const pollEvery = 1000;
// A tab in the background only has to keep the count in its title fresh.
const pollHiddenEvery = 10 * 1000;
// One request can fail for other reasons than a daemon that has stopped, as when the computer wakes.
const offlineAfter = 3;
// A page that is slow to draw is asked for less often: the wait is this many times the work.
const restFactor = 10;
// Each request keeps the daemon up, so a page that nobody uses and in which nothing happens stops asking.
const pauseAfter = 20 * 60 * 1000;
// For this long after a decision has moved on the page, a click was probably meant for another.
const steadyAfter = 700;

const main = document.getElementById("main");
let lastUse = Date.now();
let movedAt = 0;
let failures = 0;
let timer;
let request;
let state;

function setState(next, look) {
  if (state === next) return;
  state = next;
  Object.assign(document.getElementById("live"), { textContent: next, className: look });
  document.getElementById("offline").hidden = next !== "Offline";
}

const decisionPlaces = () => [...main.querySelectorAll("form")].map((form) => form.decision.value + form.getBoundingClientRect().top);

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const fresh = page.getElementById("main");
  if (fresh.dataset.lastEvent !== main.dataset.lastEvent) lastUse = Date.now();
  const focused = document.activeElement;
  const before = decisionPlaces();
  document.title = page.title;
  morph(document.getElementById("tabs"), page.getElementById("tabs"));
  morph(main, fresh);
  if (before.length > 0 && decisionPlaces().some((place) => !before.includes(place))) movedAt = Date.now();
  if (document.activeElement !== focused) (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
  light();
}

// refresh asks for the page again. With a tag, the server answers only if something may have changed.
async function refresh(tag) {
  clearTimeout(timer);
  request?.abort();
  const { signal } = (request = new AbortController());
  const started = performance.now();
  try {
    const response = await fetch(location.href, { signal, headers: tag ? { "If-None-Match": tag } : {} });
    if (response.status !== 304) show(await response.text());
    failures = 0;
  } catch {
    if (signal.aborted) return;
    if (++failures >= offlineAfter) return setState("Offline", "failed");
  }
  timer = setTimeout(poll, Math.max(document.hidden ? pollHiddenEvery : pollEvery, restFactor * (performance.now() - started)));
}

function poll() {
  if (Date.now() - lastUse > pauseAfter) setState("Paused", "pending");
  else refresh(main.dataset.tag);
}

function used(event) {
  lastUse = Date.now();
  if (state === "Offline" || (state === "Live" && event.type !== "visibilitychange")) return;
  setState("Live", "done");
  poll();
}

// Choosing an item of a goal keeps the picture where it is.
async function follow(event) {
  const link = event.target.closest("[data-in-place]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.getAttribute("href"));
  document.getElementById("answer")?.remove();
  await refresh();
  reveal(document.querySelector("#boxes [aria-current]"))?.focus({ preventScroll: true });
}

for (const type of ["pointermove", "keydown", "wheel", "touchstart", "visibilitychange"]) document.addEventListener(type, used, { passive: true });
document.addEventListener("click", follow);
document.addEventListener("click", (event) => {
  if (event.detail > 0 && event.target.closest("form") && Date.now() - movedAt < steadyAfter) event.preventDefault();
});

// The answer to a decision is shown once, and not again on a reload.
const here = new URL(location.href);
if (here.searchParams.has("decided")) movedAt = Date.now();
here.searchParams.delete("decided");
history.replaceState(null, "", here);

setState("Live", "done");
timer = setTimeout(poll, pollEvery);

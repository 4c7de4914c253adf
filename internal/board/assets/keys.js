import { entry, reveal } from "./picture.js";

// step moves the focus to the next or the previous run, phase or decision. No single key decides anything.
function step(forward) {
  const stops = [...document.querySelectorAll("[data-stop]")];
  const from = document.activeElement.closest("[data-stop]") ?? document.activeElement;
  const side = forward ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  (forward ? stops : stops.reverse()).find((stop) => from.compareDocumentPosition(stop) & side)?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") step(event.key === "j");
  else if (event.key === "p") reveal(entry())?.focus({ preventScroll: true });
  else document.querySelector(`[data-key="${CSS.escape(event.key)}"]`)?.click();
});

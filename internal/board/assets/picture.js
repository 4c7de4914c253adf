const boxOf = (element) => element?.closest("#boxes a");
const pane = () => document.getElementById("pane");

// light draws the lines of the box under the pointer, else of the focused or the selected one, above the others.
export function light(hovered) {
  const box = hovered ?? boxOf(document.activeElement) ?? document.querySelector("#boxes [aria-current]");
  const index = box?.dataset.index;
  const lines = box ? document.querySelectorAll(`#lines [data-from="${index}"], #lines [data-to="${index}"]`) : [];
  document.getElementById("lit")?.replaceChildren(...[...lines].map((line) => line.cloneNode()));
}

function centre(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

// reveal brings a box into view, and returns it.
export function reveal(box) {
  box?.scrollIntoView({ block: "nearest", inline: "nearest" });
  return box;
}

// entry is the box that matters most: the selected one, else the first that needs a person, has failed or is under way.
export const entry = () => document.querySelector('#boxes [tabindex="0"]');

function scrollToEntry() {
  if (!entry()) return;
  const [at, middle] = [centre(entry()), centre(pane())];
  const beyond = (distance, size) => (Math.abs(distance) > size / 3 ? distance : 0);
  pane().scrollBy(beyond(at.x - middle.x, pane().clientWidth), beyond(at.y - middle.y, pane().clientHeight));
}

const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// nearest is the next box in a direction. Straying sideways counts for more than distance.
function nearest(from, [dx, dy]) {
  const start = centre(from);
  let best, least = Infinity;
  for (const box of from.parentNode.children) {
    const { x, y } = centre(box);
    const ahead = (x - start.x) * dx + (y - start.y) * dy;
    const cost = ahead + (dy ? 8 : 2) * Math.abs((x - start.x) * dy + (y - start.y) * dx);
    if (ahead > 1 && cost < least) [best, least] = [box, cost];
  }
  return best;
}

document.addEventListener("keydown", (event) => {
  const box = boxOf(event.target);
  if (!box || !directions[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  reveal(nearest(box, directions[event.key]))?.focus({ preventScroll: true });
});
document.addEventListener("pointerover", (event) => light(boxOf(event.target)));
document.addEventListener("focusin", () => light());
document.addEventListener("click", (event) => {
  if (!event.target.closest("#fit")) return;
  document.documentElement.classList.toggle("fit");
  scrollToEntry();
});

scrollToEntry();
light();

// Keeps a page up to date while it is open. Only the parts with data-live that have changed are replaced.
// It looks more often while the page has data-busy, and stops at data-settled.

const pause = () => (document.querySelector("[data-busy]") ? 1000 : 5000);
const controls = (part) => [...part.querySelectorAll("a, button")];

function replace(part, next) {
  const focused = document.activeElement;
  const place = controls(part).indexOf(focused);
  part.replaceWith(next);
  // The keyboard keeps its place, but never lands on a different button.
  const again = controls(next)[place];
  if (again?.isEqualNode(focused)) again.focus({ preventScroll: true });
}

async function update() {
  const response = await fetch(location.href);
  if (response.status === 401) location.reload(); // the operator's session has ended
  if (!response.ok) return;
  const latest = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = latest.querySelector(`[data-live="${part.dataset.live}"]`);
    if (!next) return location.reload();
    if (!next.isEqualNode(part)) replace(part, next);
  }
}

async function watch() {
  // A restart of the daemon is waited out.
  if (!document.hidden) await update().catch(() => {});
  if (!document.querySelector("[data-settled]")) setTimeout(watch, pause());
}

setTimeout(watch, pause());

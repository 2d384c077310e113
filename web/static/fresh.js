// Keeps the freshness page up to date while it is open. Only the parts that have changed are replaced.

const pause = 5000;

async function update() {
  const response = await fetch(location.pathname);
  if (!response.ok) return;
  const latest = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = latest.querySelector(`[data-live="${part.dataset.live}"]`);
    if (next && !next.isEqualNode(part)) part.replaceWith(next);
  }
}

async function watch() {
  // A restart of the daemon is waited out.
  if (!document.hidden) await update().catch(() => {});
  setTimeout(watch, pause);
}

setTimeout(watch, pause);

// Conveniences on top of our own pages, which are complete without them. The server puts hits.js before this.

// Nobody wants a pasted paragraph completed.
const longestToComplete = 200;
const suggestionsShown = 3;
const hitsShown = 5;

// suggest turns a search box into a combobox of completions and hits. Its list is only ever an offer.
function suggest(form) {
  const input = form.elements.q;
  const list = element("div", { id: "suggestions", class: "suggestions", role: "listbox", "aria-label": t("script.list"), tabindex: "-1", hidden: "" });
  const announcer = element("span", { class: "unseen", role: "status" });
  form.append(list, announcer);
  const box = combobox(input, list);
  const requests = liveRequests(load, show, () => show());
  let typed = input.value;

  async function load(signal) {
    const q = typed;
    const get = (route, parameters) => {
      const all = new URLSearchParams(new FormData(form)); // the form holds the filters too
      for (const [name, value] of Object.entries({ q, ...parameters })) all.set(name, value);
      return getJSON(`${route}?${all}`, { signal });
    };
    const [{ suggestions }, answer] = await Promise.all([
      get(form.dataset.suggest, { limit: suggestionsShown }),
      get(form.dataset.search, { limit: hitsShown, prefix: true, correct: true, spread: true, counts: false }),
    ]);
    return { q, suggestions, ...answer };
  }

  function show({ q, suggestions = [], hits = [], corrected } = {}) {
    box.fill([
      ...suggestions.map((text) => suggestion(text, q)),
      ...(corrected ? [element("p", { class: "corrected", "aria-hidden": "true" }, t("script.corrected", { query: corrected }))] : []),
      ...hits.map((hit) => hitOptions(hit, hits, `${form.action}?${new URLSearchParams([...new FormData(form)])}`)),
    ]);
    const counts = { suggestions: t("script.suggestions", { count: suggestions.length }), results: t("script.results", { count: hits.length }) };
    announcer.textContent = list.hidden ? "" : t(corrected ? "script.shown_corrected" : "script.shown", { ...counts, query: corrected });
  }

  function close() {
    requests.cancel();
    show();
  }

  function update() {
    typed = input.value;
    if (typed.trim() && typed.length <= longestToComplete) requests.ask();
    else close();
  }

  // move steps through the options and, past either end, back to what was typed.
  function move(step) {
    requests.cancel(); // a late answer must not replace the list under the visitor's hand
    box.move(step, [undefined, ...box.options]);
    input.value = box.active?.matches(".suggestion") ? box.active.textContent : typed;
  }

  input.addEventListener("input", () => {
    box.activate(undefined);
    update();
  });
  input.addEventListener("keydown", (event) => {
    if (isComposing(event)) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      if (list.hidden) update();
      else move(event.key === "ArrowDown" ? 1 : -1);
    } else if (event.key === "Enter" && box.active?.href) {
      box.active.click();
    } else if (event.key === "Escape" && !list.hidden) {
      input.value = typed;
      close();
    } else {
      return;
    }
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  form.addEventListener("submit", close);
  list.addEventListener("click", (event) => {
    const chosen = event.target.closest(".suggestion");
    if (!chosen) return;
    input.value = chosen.textContent;
    form.requestSubmit();
  });
}

// suggestion stresses what a completion adds to what was typed.
function suggestion(text, typed) {
  const start = text.toLowerCase().indexOf(typed.toLowerCase());
  const end = start + typed.length;
  const parts = start < 0 ? [text] : [element("b", {}, text.slice(0, start)), text.slice(start, end), element("b", {}, text.slice(end))];
  return element("div", { class: "suggestion", role: "option", "aria-selected": "false" }, icon("search"), element("span", { dir: "auto" }, ...parts));
}

// dismiss closes a menu on Escape, and when a click or the focus goes elsewhere.
function dismiss(menu) {
  for (const type of ["pointerdown", "focusin"]) {
    document.addEventListener(type, (event) => {
      if (!menu.contains(event.target)) menu.open = false;
    });
  }
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    menu.open = false;
    menu.querySelector("summary").focus();
  });
}

// offerCopy adds a button that copies a file's address. A browser opens no file: link from a web page, so such a link copies too.
function offerCopy(address) {
  const text = address.querySelector("bdi");
  if (text.dataset.windows && navigator.userAgent.includes("Windows")) text.textContent = text.dataset.windows;
  const button = element("button", { type: "button", "aria-live": "polite" }, t("script.copy"));
  address.append(button);
  address.closest(".hit").addEventListener("click", (event) => {
    if (event.target !== button && !event.target.closest('a[href^="file:"]')) return;
    event.preventDefault();
    getSelection().selectAllChildren(text);
    // Unlike navigator.clipboard, this also works on an intranet's plain HTTP.
    if (!document.execCommand("copy")) return;
    button.textContent = t("script.copied");
    setTimeout(() => (button.textContent = t("script.copy")), 2000);
  });
}

document.querySelectorAll(".address.file").forEach(offerCopy);
document.querySelectorAll("form[data-suggest]").forEach(suggest);
document.querySelectorAll("details.menu").forEach(dismiss);

// Conveniences on top of pages that are complete without them.

// Long enough to skip most keys of a quick typist, short enough to feel at once.
const typingPause = 80;
// Nobody wants a pasted paragraph completed.
const longestToComplete = 200;

// suggest turns a search box into an ARIA combobox whose list is only ever an offer.
function suggest(form) {
  const input = form.elements.q;
  const list = element("ul", { id: "suggestions", class: "suggestions", role: "listbox", "aria-label": "Suggestions", hidden: "" });
  const announcer = element("span", { class: "unseen", role: "status" });
  form.append(list, announcer);
  assign(input, { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, "aria-expanded": "false" });

  let typed = input.value;
  let active = -1;
  let timer, request;

  function show(suggestions) {
    list.replaceChildren(...suggestions.map((text, i) => option(text, typed, `suggestion-${i}`)));
    list.hidden = suggestions.length === 0;
    active = -1;
    input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-expanded", String(!list.hidden));
    announcer.textContent = list.hidden ? "" : `${suggestions.length} suggestion${suggestions.length === 1 ? "" : "s"}`;
  }

  function cancel() {
    clearTimeout(timer);
    request?.abort();
  }

  function close() {
    cancel();
    show([]);
  }

  async function ask() {
    cancel();
    typed = input.value;
    if (!typed.trim() || typed.length > longestToComplete) return close();
    const { signal } = (request = new AbortController());
    try {
      // The form holds the filters too.
      const response = await fetch(`${form.dataset.suggest}?${new URLSearchParams(new FormData(form))}`, { signal });
      show(response.ok ? (await response.json()).suggestions : []);
    } catch {
      if (!signal.aborted) show([]);
    }
  }

  // move steps through the options and, past either end, back to what was typed.
  function move(step) {
    cancel(); // a late answer must not replace the list under the visitor's hand
    const options = [...list.children];
    const stops = options.length + 1;
    active = ((active + 1 + step + stops) % stops) - 1;
    options.forEach((o, i) => o.setAttribute("aria-selected", String(i === active)));
    input.value = options[active]?.textContent ?? typed;
    if (active < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", options[active].id);
  }

  input.addEventListener("input", () => {
    cancel();
    typed = input.value;
    timer = setTimeout(ask, typingPause);
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return; // the keys belong to the input method
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      if (list.hidden) ask();
      else move(event.key === "ArrowDown" ? 1 : -1);
    } else if (event.key === "Escape" && !list.hidden) {
      event.preventDefault(); // the browser would empty the box
      input.value = typed;
      close();
    }
  });
  input.addEventListener("blur", close);
  form.addEventListener("submit", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the box
  list.addEventListener("click", (event) => {
    const chosen = event.target.closest("[role=option]");
    if (!chosen) return;
    input.value = chosen.textContent;
    form.requestSubmit();
  });
}

// option stresses what a suggestion adds. Suggestions are strangers' text, so they only ever become text nodes.
function option(text, typed, id) {
  const item = element("li", { id, role: "option", "aria-selected": "false", dir: "auto" });
  const start = text.toLowerCase().indexOf(typed.toLowerCase());
  const end = start + typed.length;
  const bold = (part) => Object.assign(element("b", {}), { textContent: part });
  if (start < 0) item.append(text);
  else item.append(bold(text.slice(0, start)), text.slice(start, end), bold(text.slice(end)));
  return item;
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

function element(name, attributes) {
  return assign(document.createElement(name), attributes);
}

function assign(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

document.querySelectorAll("form[data-suggest]").forEach(suggest);
document.querySelectorAll("details.menu").forEach(dismiss);

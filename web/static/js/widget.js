// The search dialog for other sites. docs/widget.md lists its options. The server puts hits.js and the constant "styles" before this.
// It uses no inline style or markup, so a host's Content-Security-Policy need only allow our origin in script-src and connect-src.

const hitsShown = 8;
// A query that has found nothing for this long is taken to be finished.
const finishedAfter = 1500;
const filterNames = ["collection", "site", "lang", "type", "after", "before", "past"];

// A script that is loaded as a module has no currentScript.
const script = document.currentScript ?? document.querySelector('script[src*="/widget.js"]');
const source = new URL(script.src);

// setting reads the script's data attribute or, for generators that cannot write one, the parameter in its address.
function setting(name) {
  return script.dataset[name] ?? source.searchParams.getAll(name).join(",");
}

// selectorSetting returns a CSS selector, unless it is mistyped.
function selectorSetting(name) {
  const selector = setting(name);
  try {
    if (selector) document.querySelector(selector);
    return selector;
  } catch {
    console.error(`Freshet: data-${name} must be a CSS selector, and "${selector}" is none.`);
    return "";
  }
}

const filters = filterNames.flatMap((name) => setting(name).split(",").map((value) => [name, value.trim()])).filter(([, value]) => value);
const label = setting("placeholder") || t("widget.search");
const isApple = /Mac|iPhone|iPad/.test(navigator.platform);

// describeLimits returns the likes of "docs.example.org, language de". The server's default collections limit a search that names none.
function describeLimits(defaults) {
  const codes = { lang: "widget.language", type: "widget.type", after: "widget.after", before: "widget.before" };
  const describe = ([name, value]) => {
    const code = name === "past" ? `widget.past_${value}` : codes[name];
    return messages[code] ? t(code, { value }) : value;
  };
  const named = filters.filter(([, value]) => value !== "*").map(describe);
  return [...(filters.some(([name]) => name === "collection") ? [] : defaults), ...named].join(", ");
}

// isolated returns an element whose children the host's styles do not reach.
function isolated(...children) {
  const host = element("freshet-search", {});
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles);
  root.adoptedStyleSheets = [sheet];
  root.append(element("div", { class: `theme ${setting("theme")}`, lang: language }, ...children));
  return host;
}

function button(attributes, onClick, ...children) {
  const node = element("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", onClick);
  return node;
}

function searchDialog() {
  const key = (text) => element("kbd", {}, text);
  const input = element("input", {
    type: "search", "aria-label": label, "aria-describedby": "scope", placeholder: label, dir: "auto", enterkeyhint: "go",
    autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false",
  });
  const list = element("div", { id: "hits", class: "live", role: "listbox", "aria-label": t("widget.list"), tabindex: "-1", hidden: "" });
  const status = element("p", { class: "status", role: "status" });
  const retry = button({ class: "link retry", hidden: "" }, () => (input.focus(), update()), t("widget.retry"));
  const scopeText = element("span", { id: "scope" });
  const scopeButton = button({ class: "link" }, () => (setLimited(!limited), input.focus(), update()));
  const scope = element("p", { class: "scope" }, scopeText, " ", scopeButton);
  const allResults = element("a", { class: "link all", hidden: "" });
  const dialog = element("dialog", { "aria-label": label },
    element("div", { class: "bar" }, icon("search"), input, button({ class: "close" }, () => dialog.close(), key("Esc"), " ", element("span", {}, t("widget.close")))),
    scope, status, retry, list,
    element("div", { class: "foot" },
      element("span", { class: "keys", "aria-hidden": "true" }, key("↑"), key("↓"), ` ${t("widget.move")} `, key("↵"), ` ${t("widget.open")}`), allResults));
  const host = isolated(dialog);
  const box = combobox(input, list);

  let limited;
  let defaultCollections = [];
  // Enter, pressed before the answer has come, opens the first hit of that answer and not of the one before.
  let openWhenAnswered = false;
  // The link that the arrows have chosen since the last keystroke. An answer that comes late does not take the choice away.
  let chosen;
  // The query on show, if it found nothing.
  let unanswered, finishing;

  function setLimited(on) {
    limited = on;
    const limits = describeLimits(defaultCollections);
    scope.hidden = !limits;
    scopeText.textContent = limits && t(on ? "widget.limited" : "widget.unlimited", { filters: limits });
    scopeButton.textContent = t(on ? "widget.unlimit" : "widget.limit", { filters: limits });
  }

  function address(path, parameters) {
    return new URL(`${path}?${new URLSearchParams([...Object.entries(parameters), ...(limited ? filters : [["collection", "*"]])])}`, source);
  }

  function search(parameters, options) {
    return getJSON(address("api/v1/search", { ...parameters, correct: true }), { credentials: "omit", referrerPolicy: "no-referrer", ...options });
  }

  const requests = liveRequests(async (signal) => {
    const q = input.value;
    return { q, ...(await search({ q, prefix: true, spread: true, limit: hitsShown }, { signal })) };
  }, show, fail);

  // say sets the line that a screen reader announces. Its kind is "unseen", "note" beside hits, or "alone".
  function say(kind, ...parts) {
    status.className = `status ${kind}`;
    status.replaceChildren(...parts);
  }

  function clear() {
    box.fill([]);
    allResults.hidden = retry.hidden = true;
    unanswered = undefined;
    clearTimeout(finishing);
  }

  function update() {
    openWhenAnswered = false;
    chosen = undefined;
    if (input.value.trim()) return requests.ask();
    requests.cancel();
    clear();
    say("alone", t("widget.prompt"));
  }

  function show(answer) {
    const quoted = (text) => element("bdi", {}, t("widget.quoted", { text: text.trim() }));
    const isFinal = !requests.busy();
    defaultCollections = answer.default_collections;
    setLimited(limited);
    clear();
    if (answer.version === null) return say("alone", t("widget.empty"));
    if (answer.hits.length === 0) {
      unanswered = answer.q;
      finishing = setTimeout(finish, finishedAfter);
      return say("alone", ...parts("widget.nothing", { query: quoted(answer.q) }));
    }
    box.fill(answer.hits.map((hit) => hitOptions(hit, answer.hits, address("search", { q: answer.q }))));
    box.activate(box.options.find((option) => option.href === chosen) ?? box.options[0]);
    const listed = answer.total + answer.partial_total + answer.meaning_total;
    const total = t(answer.total_is_lower_bound || answer.partial_total_is_lower_bound ? "widget.or_more" : "script.results", { count: listed });
    if (answer.corrected) say("note", ...parts("widget.corrected", { total, corrected: quoted(answer.corrected), query: quoted(answer.q) }));
    else say("unseen", total);
    allResults.hidden = listed <= answer.hits.length;
    allResults.href = address("search", { q: answer.q });
    allResults.textContent = t("widget.see_all", { total });
    if (openWhenAnswered && isFinal) box.active.click();
  }

  function fail(error) {
    clear();
    if (error.status === 429) return say("alone", t("widget.too_many"));
    if (error.status === 400) return say("alone", t("widget.refused", { error: error.message }));
    say("alone", t(navigator.onLine ? "widget.down" : "widget.offline"));
    retry.hidden = false;
    // A browser tells a script no more about a refusal than about a server that is down.
    if (!error.status) console.warn(`Freshet: no answer from ${source.origin}. If it is up, add ${location.origin} to its web.allow_origins, and allow it in this site's connect-src.`);
  }

  // finish asks once more, as a finished query, for what the visitor gave up on. Only such a query can count as one that people fail to find.
  function finish() {
    if (unanswered === input.value) search({ q: unanswered, limit: 1 }, { keepalive: true }).catch(() => {});
    unanswered = undefined;
  }

  function choose(step) {
    box.move(step, box.options);
    chosen = box.active?.href;
  }

  function enter(event) {
    if (requests.busy() && !(chosen && box.active?.href === chosen)) openWhenAnswered = true;
    else if (!box.active) retry.hidden ? finish() : update();
    else if (event.ctrlKey || event.metaKey) window.open(box.active.href, "_blank", "noopener");
    else box.active.click();
  }

  // fit tells the styles which part of the window shows. On a phone the keyboard hides some, and a page that is too wide adds some.
  function fit() {
    const { width, height, offsetLeft: left, offsetTop: top, scale } = visualViewport;
    for (const [name, pixels] of Object.entries({ width, height, left, top })) {
      dialog.style.setProperty(`--seen-${name}`, Math.abs(scale - 1) < 0.01 ? `${pixels}px` : "");
    }
  }

  for (const type of ["resize", "scroll"]) visualViewport.addEventListener(type, () => dialog.open && fit());
  input.addEventListener("input", update);
  input.addEventListener("keydown", (event) => {
    if (isComposing(event)) return;
    if (event.key === "Enter") enter(event);
    else if (event.key === "Escape") dialog.close(); // the browser would only empty the box
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") choose(event.key === "ArrowDown" ? 1 : -1);
    else return;
    event.preventDefault();
  });
  list.addEventListener("pointermove", (event) => {
    const option = event.target.closest("[role=option]");
    if (option && event.pointerType === "mouse") box.activate(option);
  });
  // A hit may be a section of this very page, which then has to come into view.
  list.addEventListener("click", (event) => {
    if (event.target.closest("a") && !event.ctrlKey && !event.metaKey && !event.shiftKey) dialog.close();
  });
  // The dialog itself is the target only on its backdrop. A selection that is dragged out of the input ends there too.
  let pressed;
  dialog.addEventListener("pointerdown", (event) => (pressed = event.target));
  dialog.addEventListener("click", (event) => event.target === dialog && pressed === dialog && dialog.close());
  dialog.addEventListener("wheel", (event) => event.target === dialog && event.preventDefault(), { passive: false });
  dialog.addEventListener("close", () => {
    if (dialog.open) return; // it was opened again before this event came
    requests.cancel();
    finish();
  });
  // The host cannot see that these come from an input, and would take letters for its own shortcuts.
  for (const type of ["keydown", "keypress", "keyup"]) dialog.addEventListener(type, (event) => event.stopPropagation());
  setLimited(true);

  return {
    isOpen: () => dialog.open && host.isConnected,
    close: () => dialog.close(),
    open(text) {
      if (this.isOpen()) return;
      dialog.close(); // a site that swaps its pages in place may have taken it away while it was open
      document.body.append(host);
      fit();
      dialog.showModal();
      if (text) input.value = text;
      input.focus();
      if (!text) input.select();
      update();
    },
  };
}

function addButton(dialog, hasShortcuts) {
  const selector = selectorSetting("button");
  const place = selector && document.querySelector(selector);
  const opener = button({ class: place ? "opener" : "opener floating", "aria-haspopup": "dialog" }, () => dialog.open(),
    icon("search"), element("span", {}, label), hasShortcuts && element("kbd", { "aria-hidden": "true" }, isApple ? "⌘ K" : t("widget.shortcut")));
  if (hasShortcuts) opener.setAttribute("aria-keyshortcuts", `${isApple ? "Meta" : "Control"}+K /`);
  (place || document.body).append(isolated(opener));
}

// takeOver opens the dialog from the host's own inputs or buttons. Focus alone does not, or nobody could tab past them.
function takeOver(dialog, selector) {
  const on = (type, handle) => window.addEventListener(type, (event) => {
    const control = event.target.closest?.(selector);
    if (control) handle(event, control);
  }, true);
  const open = (event, control) => {
    event.preventDefault();
    event.stopImmediatePropagation();
    const isInput = control.matches("input:not([type=button], [type=submit])");
    dialog.open(isInput ? control.value : "");
    if (isInput) control.value = "";
  };
  on("click", open);
  // The focus comes back here when the dialog closes, and then / must still open it.
  const opens = ({ key }, control) => key === "Enter" || key === "ArrowDown" || (key === "/" && !control.value);
  on("keydown", (event, control) => !isComposing(event) && opens(event, control) && open(event, control));
  on("input", (event, control) => !event.isComposing && open(event, control));
  on("compositionend", open);
  for (const control of document.querySelectorAll(selector)) control.setAttribute("aria-haspopup", "dialog");
}

function addShortcuts(dialog) {
  window.addEventListener("keydown", (event) => {
    const target = event.composedPath()[0];
    const isWriting = target.isContentEditable || target.matches?.("input, textarea, select");
    // On a keyboard without Latin letters, K is known by its place.
    const isK = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() === "k" : event.code === "KeyK";
    const isChord = isK && (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey;
    const isSlash = event.key === "/" && !isWriting && !event.ctrlKey && !event.metaKey && !dialog.isOpen();
    if (isComposing(event) || !(isChord || isSlash)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (dialog.isOpen()) dialog.close();
    else dialog.open();
  }, true);
}

function start() {
  if (window.Freshet) return; // the script is on the page twice
  const dialog = searchDialog();
  window.Freshet = { open: (text) => dialog.open(text), close: dialog.close };
  const inputs = selectorSetting("input");
  const hasShortcuts = setting("shortcuts") !== "false";
  if (inputs) takeOver(dialog, inputs);
  if (hasShortcuts) addShortcuts(dialog);
  const hasInput = inputs && document.querySelector(inputs);
  if (setting("button") !== "none" && (setting("button") || !hasInput)) addButton(dialog, hasShortcuts);
}

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
else start();

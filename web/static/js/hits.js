// Hits that appear as one types. This is the start of both freshet.js and widget.js, after the constants "language" and "messages".
// Titles and snippets are strangers' text, so they only ever become text nodes.

// The shortest time between two requests. A fast typist stays far below the rate limit, and the first key waits for nothing.
const requestGap = 100;
// After this long without an answer, Freshet is taken to be down.
const patience = 8000;

const icons = {
  page: "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zM14 3v5h5M9 13h6M9 17h4",
  section: "M5 9h15M4 15h15M11 4 8 20M16 4l-3 16",
  enter: "M19 5v6a3 3 0 0 1-3 3H5M9 10l-4 4 4 4",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5l5 5",
};

function assign(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function element(name, attributes, ...children) {
  const node = assign(document.createElement(name), attributes);
  node.append(...children.filter(Boolean));
  return node;
}

function icon(name) {
  const create = (tag, attributes) => assign(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  const svg = create("svg", { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" });
  svg.append(create("path", { d: icons[name] }));
  return svg;
}

// parts returns a message as a list of its texts and arguments, which may be elements. The argument "count" chooses the plural form.
function parts(code, args = {}) {
  const forms = messages[code];
  const pattern = forms[new Intl.PluralRules(language).select(args.count)] ?? forms.other;
  return pattern.split(/\{(\w+)\}/).map((part, i) => (i % 2 === 0 ? part : part === "count" ? args.count.toLocaleString(language) : args[part]));
}

function t(code, args) {
  return parts(code, args).join("");
}

// While an input method is composing, the keys are its own. Safari ends the composition before the last key, which it gives the code 229.
function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

// getJSON gives an error the status of the answer, if there was one, and the seconds to wait.
async function getJSON(url, options) {
  const response = await fetch(url, options);
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error), { status: response.status, retryAfter: Number(response.headers.get("Retry-After")) });
}

// liveRequests paces the calls of load(signal), and hands show the answers in the order in which they were asked for.
// On a slow line an older answer is better than none, so a request is given up only once a newer one has been answered.
function liveRequests(load, show, fail) {
  let pending = [];
  let timer;
  let notBefore = 0;

  async function send() {
    timer = undefined;
    notBefore = performance.now() + requestGap;
    const request = new AbortController();
    pending.push(request);
    const deadline = setTimeout(() => request.abort(), patience);
    const outcome = await load(request.signal).then((answer) => ({ answer }), (error) => ({ error }));
    clearTimeout(deadline);
    const place = pending.indexOf(request);
    if (place < 0) return;
    for (const older of pending.splice(0, place + 1)) older.abort();
    if (outcome.error?.status === 429) {
      cancel();
      notBefore = performance.now() + 1000 * (outcome.error.retryAfter || 1);
      ask();
      fail(outcome.error);
    } else if (!outcome.error) show(outcome.answer);
    else if (!busy()) fail(outcome.error);
  }

  function ask() {
    timer ??= setTimeout(send, notBefore - performance.now());
  }

  function cancel() {
    clearTimeout(timer);
    timer = undefined;
    for (const request of pending.splice(0)) request.abort();
  }

  const busy = () => timer !== undefined || pending.length > 0;
  return { ask, cancel, busy };
}

// marked returns a text with its matches in <mark>. The API counts in code points. Text before the point "from" is left out.
function marked(text, marks = [], from = 0) {
  const points = [...text];
  const parts = from > 0 ? ["… "] : [];
  for (const { start, end } of marks) {
    parts.push(points.slice(from, start).join(""), element("mark", {}, points.slice(start, end).join("")));
    from = end;
  }
  return [...parts, points.slice(from).join("")];
}

// excerpt starts a snippet shortly before its first match, since only two lines of it show.
function excerpt({ snippet, snippet_marks: marks }) {
  const lead = 40;
  const first = marks[0]?.start ?? 0;
  if (first <= 1.5 * lead) return marked(snippet, marks);
  const space = [...snippet].indexOf(" ", first - lead);
  return marked(snippet, marks, space >= 0 && space < first ? space + 1 : first - lead);
}

// shortTitle leaves out the last part of a title where other titles end in it too, since that is the name of the site.
function shortTitle({ title, title_marks: marks, url }, others) {
  const ending = (text) => /^.+( [-–—|·] .+)$/.exec(text)?.[1];
  const siteName = ending(title);
  if (!siteName || !others.some((other) => other !== title && ending(other) === siteName)) return marked(title || url, marks);
  const short = title.slice(0, -siteName.length);
  return marked(short, marks.filter(({ end }) => end <= [...short].length));
}

// hitOptions returns a hit as a group of options: its best section or else its page, and then its further sections.
// A file of a share leads to resultsURL, where its address can be copied.
function hitOptions(hit, hits, resultsURL) {
  const lang = hit.lang ? { lang: hit.lang } : {};
  const text = (name, parts) => element("span", { class: name, dir: "auto", ...lang }, ...parts);
  const option = (name, url, kind, ...lines) =>
    element("a", { class: name, role: "option", "aria-selected": "false", tabindex: "-1", href: /^https?:/i.test(url) ? url : resultsURL },
      icon(kind), element("span", { class: "live-text" }, ...lines), icon("enter"));
  const sectionTitle = (section) => text("live-title", marked(section.title, section.title_marks));
  const varies = (field) => hits.some((other) => other[field] !== hit[field]);

  const title = shortTitle(hit, [document.title, ...hits.map((other) => other.title)]);
  const heading = element("span", { class: "live-heading" },
    hit.section ? sectionTitle(hit.section) : text("live-title", title), " ",
    hit.section && text("live-page", title), " ",
    hit.pinned && element("span", { class: "live-badge pinned" }, t("script.pinned")), " ",
    hit.by_meaning && element("span", { class: "live-badge" }, t("script.by_meaning")), " ",
    varies("collection") && hit.collection && element("span", { class: "live-badge" }, hit.collection), " ",
    varies("site") && element("span", { class: "live-site" }, hit.site));
  return element("div", { class: "live-hit", role: "group", "aria-label": hit.title || hit.url },
    option("live-best", hit.section?.url ?? hit.url, hit.section ? "section" : "page", heading, " ",
      hit.snippet && text("live-snippet", excerpt(hit)), " ",
      hit.missing.length > 0 && element("span", { class: "live-missing" }, t("script.missing", { words: hit.missing.join(", ") }))),
    ...hit.more_sections.map((section) => option("live-more", section.url, "section", sectionTitle(section))));
}

// combobox ties an input to a list of options, of which at most one is active. The focus stays in the input.
function combobox(input, list) {
  assign(input, { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, "aria-expanded": "false" });
  list.addEventListener("mousedown", (event) => event.preventDefault());
  let fillings = 0;
  return {
    options: [],
    active: undefined,
    fill(children) {
      list.replaceChildren(...children);
      this.options = [...list.querySelectorAll("[role=option]")];
      fillings++; // a screen reader reads the active option only if its id is new
      this.options.forEach((option, i) => (option.id = `${list.id}-${fillings}-${i}`));
      list.hidden = this.options.length === 0;
      list.scrollTop = 0;
      input.setAttribute("aria-expanded", String(!list.hidden));
      this.activate(undefined);
    },
    activate(option) {
      this.active?.setAttribute("aria-selected", "false");
      this.active = option;
      if (!option) return input.removeAttribute("aria-activedescendant");
      option.setAttribute("aria-selected", "true");
      input.setAttribute("aria-activedescendant", option.id);
    },
    // move steps round some stops, among which undefined stands for the input itself.
    move(step, stops) {
      this.activate(stops.at((stops.indexOf(this.active) + step) % stops.length));
      this.active?.scrollIntoView({ block: "nearest" });
    },
  };
}

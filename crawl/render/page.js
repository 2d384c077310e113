// What Freshet runs in a rendered page: measure() while the page settles, and snapshot() at the end.

const names = (list) => new Set(list.split(" "));
const unseen = names("script style noscript template");
const empty = names("area base br col embed hr img input link meta source track wbr");

// A form's fields hide its properties of the same name, so these are taken from the prototypes.
const getter = (type, name) => Function.prototype.call.bind(Object.getOwnPropertyDescriptor(type.prototype, name).get);
const [childNodes, localName, attributes, shadowRoot] =
  [getter(Node, "childNodes"), getter(Element, "localName"), getter(Element, "attributes"), getter(Element, "shadowRoot")];

// children are those that are shown: a shadow root's in place of its host's, and what is assigned to a slot in place of the slot's.
const children = (element) => {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : childNodes(shadowRoot(element) ?? element);
};

// measure returns the length and a hash of the body's text.
const measure = () => {
  let text = 0, hash = 0, start = "";
  const add = (node) => {
    if (node instanceof Text) {
      const words = node.data.trim();
      text += words.length;
      if (start.length < 100) start += words;
      for (let i = 0; i < words.length; i++) hash = (hash * 31 + words.charCodeAt(i)) | 0;
    } else if (node instanceof Element && !unseen.has(localName(node))) {
      for (const child of children(node)) add(child);
    }
  };
  if (document.body) add(document.body);
  const loading = text < 100 && /(\.\.\.|…)$/.test(start);
  return { text, hash, url: location.href.slice(0, 1 << 14), parsed: document.readyState !== "loading", loading };
};

const escaped = (text) => text.replace(/[&<"]/g, (c) => `&#${c.charCodeAt(0)};`);

// target returns a link as the extractor expects it: absolute if it leads to another route, and a bare #id within the page.
const target = (href, docsify) => {
  if (!/#[/!]/.test(href) && !(docsify && href.includes("id="))) return href;
  const [page, id] = split(URL.canParse(href, document.baseURI) ? new URL(href, document.baseURI).href : href, docsify);
  return id && page === split(location.href, docsify)[0] ? "#" + id : page;
};

// split returns the page that a URL names, and the id in it.
const split = (url, docsify) => {
  const found = (docsify && /^(.*?)[?&]id=([^&#]*)(.*)$/.exec(url)) || /^([^#]*#[^#]*)#(.*)()$/.exec(url);
  if (!found || !url.startsWith(location.origin + "/")) return [url, ""];
  return [found[1] + found[3].replace(/^&/, found[1].includes("?") ? "&" : "?"), found[2]];
};

// snapshot returns the page as HTML, or no HTML if that is longer than limit. Scripts stay as empty tags, which mark a shell as one.
const snapshot = (docsify, limit) => {
  let html = "<!doctype html>";
  const write = (node) => {
    if (html.length > limit) return;
    if (node instanceof Text) html += escaped(node.data);
    if (!(node instanceof Element)) return;
    const name = localName(node);
    if (name === "script" && node.type === "application/ld+json") {
      html += `<script type="application/ld+json">${node.text.replaceAll("<", "\\u003c")}</script>`;
    } else if (name === "script") {
      html += "<script></script>";
    }
    if (unseen.has(name)) return;
    // The extractor knows nothing of a custom element's style, and would join the words of two blocks.
    const block = name.includes("-") && !/^(inline|contents)/.test(getComputedStyle(node).display);
    html += (block ? "<div><" : "<") + name;
    for (const { name: key, value } of attributes(node)) {
      if (!value.startsWith("data:")) html += ` ${key}="${escaped(key === "href" && name === "a" ? target(value, docsify) : value)}"`;
    }
    html += ">";
    if (empty.has(name)) return;
    for (const child of children(node)) write(child);
    html += `</${name}>` + (block ? "</div>" : "");
  };
  if (document.documentElement) write(document.documentElement);
  return { ...measure(), html: html.length > limit ? "" : html.toWellFormed() };
};

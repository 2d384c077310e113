// Evaluates to the page's faults against the rules of WCAG AA that a program can check.
(() => {
  const faults = [];
  const name = (e) => `<${e.localName} class="${e.className}"> ${e.textContent.trim().slice(0, 30)}`;
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const luminance = (colour) => {
    const [r, g, b] = channels(colour).map((c) => (c / 255 <= 0.04045 ? c / 255 / 12.92 : ((c / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (e) => {
    if (!e) return "rgb(255, 255, 255)";
    const colour = getComputedStyle(e).backgroundColor;
    return channels(colour)[3] === 0 ? behind(e.parentElement) : colour;
  };
  const contrast = (a, b) => (Math.max(luminance(a), luminance(b)) + 0.05) / (Math.min(luminance(a), luminance(b)) + 0.05);

  for (const e of document.body.querySelectorAll("*")) {
    const style = getComputedStyle(e);
    const hasText = [...e.childNodes].some((n) => n.nodeType === Node.TEXT_NODE && n.data.trim());
    if (hasText && contrast(style.color, behind(e)) < 4.5) faults.push(`faint text: ${name(e)}`);
    if (e.matches("input:is([type=search], [type=text], [type=url]), select, textarea")) {
      if (contrast(style.borderTopColor, behind(e.parentElement)) < 3) faults.push(`faint border: ${name(e)}`);
      if (!e.labels.length && !e.ariaLabel) faults.push(`no label: ${name(e)}`);
    }
    if (e.matches("a, button, summary") && !e.textContent.trim() && !e.ariaLabel) faults.push(`no name: ${name(e)}`);
    const id = e.getAttribute("id"); // a form's own id is hidden by a field of that name
    if (id && document.getElementById(id) !== e) faults.push(`repeated id: ${id}`);
  }
  if (document.querySelector("main") && document.querySelectorAll("h1").length !== 1) faults.push("not one h1");
  if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.push("scrolls sideways");
  return faults;
})();

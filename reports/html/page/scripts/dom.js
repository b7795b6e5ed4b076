// Building blocks. Text only ever enters the page as a text node or an attribute, so markup in a name stays text.

const SVG = "http://www.w3.org/2000/svg";
const TERMS = JSON.parse(document.getElementById("terms").textContent);
const STATUSES = ["ERROR", "FAIL", "REVIEW", "PASS"];
const GLYPHS = {
  PASS: "M3.5 8.5l3 3 6-7",
  FAIL: "M4 4l8 8M12 4l-8 8",
  ERROR: "M8 3v6M8 12.5v.1",
  REVIEW: "M5.5 5.8a2.5 2.5 0 1 1 3.7 2.2C8.4 8.5 8 8.9 8 9.6M8 12.5v.1",
  KEPT: "M4 8h8",
  left: "M10 3L5 8l5 5",
  right: "M6 3l5 5-5 5",
  plus: "M3 8h10M8 3v10",
  minus: "M3 8h10",
  theme: "M8 2a6 6 0 1 0 6 6.5A4.5 4.5 0 0 1 8 2z",
};

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach(([key, item]) => node.style.setProperty(key, item));
    else if (value !== undefined && value !== null) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child instanceof Node || (child && typeof child === "string"));
}

/** `tag` may carry classes, as in "p.note". Children that are neither nodes nor text are dropped. */
function el(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = fill(document.createElement(name), attributes, children);
  node.classList.add(...classes);
  return node;
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS(SVG, tag), attributes, children);
}

function replace(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.dataset.focus;
  node.replaceChildren(...present(children));
  if (focused)
    [...node.querySelectorAll("[data-focus]")]
      .find((one) => one.dataset.focus === focused)
      ?.focus({ preventScroll: true });
}

function icon(name) {
  return svg("svg", { viewBox: "0 0 16 16", class: "icon", "aria-hidden": "true" }, svg("path", { d: GLYPHS[name] }));
}

function iconButton(name, label, onclick) {
  return el("button.square", { "aria-label": label, title: label, "data-focus": label, onclick }, icon(name));
}

function checkbox(label, checked, onchange, focus = label) {
  const attributes = { type: "checkbox", "data-focus": focus, checked: checked ? "" : null };
  return el(
    "label.rule",
    null,
    el("input", { ...attributes, onchange: ({ target }) => onchange(target.checked) }),
    label,
  );
}

/** A status by colour, by shape and by word. Without one, the artifact was only kept. */
function chip(status, text = status ?? "KEPT") {
  return el(`span.chip.${status ?? "KEPT"}`, null, icon(status ?? "KEPT"), text);
}

function mark(status) {
  const name = status ?? "KEPT";
  return el(`span.mark.${name}`, { role: "img", "aria-label": name, title: name }, icon(name));
}

/** A message, with what it has in backticks set as code. */
function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", null, part) : part));
}

function card(title, ...children) {
  return el("section.card", { "aria-label": title }, el("h2", null, title), children);
}

function table(headings, rows) {
  const cells = (tag, row) =>
    el(
      "tr",
      null,
      row.map((cell) => el(tag, null, cell)),
    );
  const head = el("thead", null, cells("th", headings));
  return el(
    "div.scrolls",
    null,
    el(
      "table",
      null,
      head,
      el(
        "tbody",
        null,
        rows.map((row) => cells("td", row)),
      ),
    ),
  );
}

function pairs(entries) {
  const shown = (value) => (value instanceof Node || typeof value === "string" ? value : JSON.stringify(value));
  return el(
    "dl.pairs",
    null,
    entries.map(([name, value]) => [el("dt", null, name), el("dd", null, shown(value))]),
  );
}

function findingList(findings) {
  const gated = { review: "REVIEW", report: "KEPT" };
  const item = (finding) => {
    const status = TERMS.error_codes.includes(finding.code) ? "ERROR" : (gated[finding.gate] ?? "FAIL");
    const suffix = status === "KEPT" ? " (reported only)" : "";
    return el("li", null, chip(status, finding.code), el("span", null, prose(finding.message + suffix)));
  };
  return findings.length > 0 && el("ul.findings", null, findings.map(item));
}

function copyButton(text, label) {
  const copy = async ({ currentTarget: button }) => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      // Served over plain HTTP there is no clipboard API.
      const field = el("textarea.unseen", null, text());
      document.body.append(field);
      field.select();
      document.execCommand("copy");
      field.remove();
      button.focus();
    }
    button.textContent = "Copied";
    announce("Copied");
    setTimeout(() => (button.textContent = label), 1500);
  };
  return el("button.copy", { onclick: copy, "data-focus": label === "Copy" ? null : label }, label);
}

function commandCard(commands) {
  const item = ({ purpose, line }) =>
    el(
      "div.command",
      null,
      el("span.quiet", null, purpose),
      el("code", null, line),
      copyButton(() => line, "Copy"),
    );
  return commands.length > 0 && card("Commands", commands.map(item));
}

function openDialog(title, ...children) {
  const close = el("button", { onclick: () => dialog.close() }, "Close");
  const dialog = el(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    el("div.heading", null, el("h2", null, title), el("span.spacer"), close),
    children,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

function announce(text) {
  document.getElementById("announcer").textContent = text;
}

function whole(value) {
  return value.toLocaleString("en-US");
}

function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function figure(value, digits = 4) {
  return Number.isInteger(value) ? whole(value) : value.toLocaleString("en-US", { maximumSignificantDigits: digits });
}

function percent(value, digits = 3) {
  const text = figure(value * 100, digits);
  return text === "100" && value < 1 && digits < 15 ? percent(value, digits + 1) : `${text}%`;
}

function words(name) {
  return name.replaceAll("_", " ");
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) (groups.get(key(item)) ?? groups.set(key(item), []).get(key(item))).push(item);
  return groups;
}

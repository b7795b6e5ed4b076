// The small parts that every view is made of.

import { announce, el, embedded, replace, svg } from "./dom.js";
import { counted } from "./wording.js";

/** @import { Child } from "./types.js" */

/** @type {Data.Terms} */
export const TERMS = embedded("terms");
/** @type {Data.Status[]} */
export const STATUSES = ["ERROR", "FAIL", "REVIEW", "PASS"];
/** @type {Record<string, string>} */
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
/** @type {Record<string, string>} */
export const GATED = { block: "FAIL", review: "REVIEW", report: "KEPT" };

/** @param {string} name */
export function icon(name) {
  return svg("svg", { viewBox: "0 0 16 16", class: "icon", "aria-hidden": "true" }, svg("path", { d: GLYPHS[name] }));
}

/** @param {string} name @param {string} label @param {() => unknown} onclick */
export function iconButton(name, label, onclick) {
  return el("button.square", { "aria-label": label, title: label, "data-focus": label, onclick }, icon(name));
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} onchange
 * @param {string} focus
 */
export function checkbox(label, checked, onchange, focus = label) {
  const attributes = { type: "checkbox", "data-focus": focus, checked: checked ? "" : null };
  return el(
    "label.rule",
    el("input", { ...attributes, onchange: ({ currentTarget }) => onchange(currentTarget.checked) }),
    label,
  );
}

/**
 * `options` are pairs of a value and its label.
 * @param {string} label
 * @param {string[][]} options
 * @param {string | undefined} value
 * @param {(value: string) => unknown} onchange
 */
export function choice(label, options, value, onchange) {
  /** @param {string[]} pair */
  const option = ([one, text]) => el("option", { value: one, selected: one === (value ?? "") ? "" : null }, text);
  return el(
    "select",
    { "aria-label": label, "data-focus": label, onchange: ({ currentTarget }) => onchange(currentTarget.value) },
    options.map(option),
  );
}

/**
 * A status by colour, by shape and by word. Without one, the artifact was only kept.
 * @param {string | undefined} status
 * @param {string} text
 */
export function chip(status, text = status ?? "KEPT") {
  return el(`span.chip.${status ?? "KEPT"}`, icon(status ?? "KEPT"), text);
}

/** @param {string} [status] */
export function mark(status) {
  const name = status ?? "KEPT";
  return el(`span.mark.${name}`, { role: "img", "aria-label": name, title: name }, icon(name));
}

/** @param {Record<string, number>} counts */
export function shareBar(counts) {
  /** @param {string} one */
  const share = (one) => counts[one] > 0 && el(`i.${one}`, { style: { flex: counts[one] } });
  return el("span.shares", { "aria-hidden": true }, STATUSES.map(share));
}

/**
 * A message, with what it has in backticks set as code.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", part) : part));
}

/** @param {string} title @param {...Child} children */
export function card(title, ...children) {
  return el("section.card", { "aria-label": title }, el("h2", title), children);
}

/** @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows) {
  /** @param {string} tag @param {Child[]} row */
  const cells = (tag, row) =>
    el(
      "tr",
      row.map((cell) => el(tag, cell)),
    );
  const head = el("thead", cells("th", headings));
  return el(
    "div.scrolls",
    el(
      "table",
      head,
      el(
        "tbody",
        rows.map((row) => cells("td", row)),
      ),
    ),
  );
}

/** @param {unknown[][]} entries */
export function pairs(entries) {
  /** @param {unknown} value */
  const shown = (value) => (value instanceof Node || typeof value === "string" ? value : JSON.stringify(value));
  return el(
    "dl.pairs",
    entries.map(([name, value]) => [el("dt", String(name)), el("dd", shown(value))]),
  );
}

/** @param {Data.Finding[]} findings */
export function findingList(findings) {
  /** @param {Data.Finding} finding */
  const item = (finding) => {
    const status = TERMS.error_codes.includes(finding.code) ? "ERROR" : GATED[finding.gate];
    const suffix = status === "KEPT" ? " (reported only)" : "";
    return el("li", chip(status, finding.code), el("span", prose(finding.message + suffix)));
  };
  return findings.length > 0 && el("ul.findings", findings.map(item));
}

/** @param {() => string} text @param {string} label */
export function copyButton(text, label) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      // Served over plain HTTP there is no clipboard API.
      const field = el("textarea.unseen", text());
      document.body.append(field);
      field.select();
      document.execCommand("copy");
      field.remove();
      button.focus();
    }
    button.textContent = "Copied";
    announce("Copied");
    setTimeout(() => button.replaceChildren(label), 1500);
  };
  const button = el("button.copy", { onclick: copy, "data-focus": label === "Copy" ? null : label }, label);
  return button;
}

/** @param {Data.Command[]} commands */
export function commandCard(commands) {
  /** @param {Data.Command} command */
  const item = ({ purpose, line }) =>
    el(
      "div.command",
      el("span.quiet", purpose),
      el("code", line),
      copyButton(() => line, "Copy"),
    );
  return commands.length > 0 && card("Commands", commands.map(item));
}

/** @param {string} title @param {...Child} children */
export function openDialog(title, ...children) {
  const dialog = el("dialog", { "aria-label": title, onclose: ({ currentTarget }) => currentTarget.remove() });
  const close = el("button", { onclick: () => dialog.close() }, "Close");
  replace(dialog, el("div.heading", el("h2", title), el("span.spacer"), close), children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {Child[]} items @param {number} shown @param {string} noun */
export function folded(items, shown, noun) {
  const rest = items.length > shown + 1 ? items.slice(shown) : [];
  return [
    items.slice(0, items.length - rest.length),
    rest.length > 0 && el("details", el("summary", counted(rest.length, `more ${noun}`)), rest),
  ];
}

// The small parts that the app's pages share.

import { announce, el } from "../../../html/page/scripts/dom.js";
import { addressOf, messageOf } from "../../../html/page/scripts/session.js";
import { prose, STATUSES } from "../../../html/page/scripts/widgets.js";
import { day, whole } from "../../../html/page/scripts/wording.js";

/** @import { Child } from "../../../html/page/scripts/types.js" */

const TOAST_MILLISECONDS = 7000;

/** @param {string} time */
export function moment(time) {
  return `${day(time)} ${time.slice(11, 16)} UTC`;
}

/** @param {string} title @param {...Child} tools */
export function pageHeading(title, ...tools) {
  return el("header.heading", el("h1", title), el("span.spacer"), tools);
}

/** @param {string} page @param {string} current @param {string[][]} entries */
export function tabs(page, current, entries) {
  /** @param {string[]} pair */
  const tab = ([name, label]) =>
    el(
      "a",
      {
        href: addressOf({ page, tab: name }, {}),
        "aria-current": name === current ? "page" : null,
        "data-focus": name,
      },
      label,
    );
  return el("nav.segments", { "aria-label": "Show" }, entries.map(tab));
}

/**
 * A list that grows by a button. The keyboard goes on at the first new item.
 * @template Item
 * @param {Element} container
 * @param {Item[]} items
 * @param {number} count
 * @param {(item: Item) => Node} draw
 * @param {number} first
 */
export function growing(container, items, count, draw, first = count) {
  /** @param {Event} [event] */
  const extend = (event) => {
    const shown = container.childElementCount;
    container.append(...items.slice(shown, shown + (event ? count : first)).map(draw));
    more.textContent = `Show more: ${whole(items.length - container.childElementCount)} left`;
    more.hidden = container.childElementCount === items.length;
    if (event) container.children[shown].querySelector("a")?.focus();
  };
  const more = el("button.more", { onclick: extend });
  extend();
  return more;
}

/** @param {Pick<Data.RunTally, "counts" | "waived"> & { out_of_range?: unknown[] }} tally */
export function countsText({ counts, waived, out_of_range: outOfRange = [] }) {
  /** @param {string} one */
  const part = (one) => `${whole(counts[one])} ${one}${one === "FAIL" && waived ? ` (${whole(waived)} waived)` : ""}`;
  const parts = STATUSES.filter((one) => counts[one]).map(part);
  return parts.join(", ") + (outOfRange.length > 0 ? ", but out of range" : "");
}

/** @param {...Child} children */
export function toast(...children) {
  document.querySelector(".toast")?.remove();
  const node = el("p.toast", children);
  document.body.append(node);
  announce(node.innerText);
  setTimeout(() => node.remove(), TOAST_MILLISECONDS);
}

/**
 * It stays until it is dismissed.
 * @param {unknown} error
 * @param {string} opening
 */
export function alarm(error, opening = "") {
  document.querySelector(".alarm")?.remove();
  const dismiss = el("button", { onclick: ({ currentTarget }) => currentTarget.parentElement?.remove() }, "Dismiss");
  document.body.append(
    el("p.alarm", { role: "alert" }, el("span", el("b", opening), prose(messageOf(error))), dismiss),
  );
}

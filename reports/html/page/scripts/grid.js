// Cases by boundaries, worst first. Rows are made a page at a time, so thousands open at once.

import { all, el, focused, replace } from "./dom.js";
import { thumbnailWatcher } from "./loading.js";
import { addressOf, host, replaceAddress, state } from "./session.js";
import { chip, choice, mark, prose, STATUSES } from "./widgets.js";
import { counted, figure, whole, words } from "./wording.js";

/** @import { Overview, Row } from "./types.js" */

const ROWS_AT_ONCE = 100;
export const FILTERS = ["search", "status", "operation", "group", "change", "only"];
const UNFILTERED = Object.fromEntries(FILTERS.map((name) => [name, ""]));
/** @type {Record<string, string>} */
const MARKS = { origin: "origin", suspect: "origin?", healed: "healed" };
/** @type {Record<string, (row: Row) => unknown>} */
const ONLY = { retried: (row) => row.retried, decided: (row) => row.decided };

/** @param {Row} row */
export function causeOf(row) {
  return words(row.cause || (row.codes[0] ?? "").toLowerCase());
}

/** @param {Row} row */
export function groupOf(row) {
  return JSON.stringify([row.origin, causeOf(row)]);
}

export class Grid {
  /** @type {Map<string, string>} */
  changes = new Map();
  /** @type {Map<Row, string>} */
  texts = new Map();
  body = el("tbody");
  count = el("span.quiet", { role: "status" });
  tools = el("div.filters.tools");

  /** @param {Overview} overview */
  constructor(overview) {
    this.overview = overview;
    this.filters = { ...UNFILTERED };
    this.rows = overview.rows;
    const counts = Map.groupBy(overview.rows, (row) => row.status);
    const operations = [...new Set(overview.rows.map((row) => row.operation))].filter(Boolean).sort();
    /** @param {Data.Status} one */
    const status = (one) =>
      counts.has(one) &&
      el(
        "button.filter",
        { "data-status": one, onclick: () => this.filter({ status: this.filters.status === one ? "" : one }) },
        mark(one),
        one,
        el("b", whole(counts.get(one)?.length ?? 0)),
      );
    /** @param {[string, (row: Row) => unknown]} entry */
    const only = ([name, holds]) => {
      const count = overview.rows.filter(holds).length;
      const onclick = () => this.filter({ only: this.filters.only === name ? "" : name });
      return count > 0 && el("button.filter", { "data-only": name, onclick }, name, el("b", whole(count)));
    };
    this.search = el("input", {
      type: "search",
      placeholder: "Search cases, codes and hints",
      "aria-label": "Search",
      "data-focus": "search",
      oninput: ({ currentTarget }) => this.filter({ search: currentTarget.value }),
    });
    const options = [["", "All operations"], ...operations.map((one = "") => [one, one])];
    this.operation = choice("Operation", options, "", (operation) => this.filter({ operation }));
    this.useChanges();
    this.clear = el("button", { onclick: () => this.filter(UNFILTERED) }, "Clear filters");
    this.more = el("button.more", { onclick: () => this.focus(this.body.childElementCount) }, "Show more");
    const head = el(
      "tr",
      el("th", "Case"),
      overview.boundaries.map((name) => el("th.boundary", { title: name }, name)),
      el("th.why", "Why"),
    );
    this.node = el(
      "section.card.grid",
      { "aria-label": "Cases" },
      el(
        "div.filters",
        this.search,
        STATUSES.map(status),
        Object.entries(ONLY).map(only),
        operations.length > 1 && this.operation,
        el("span.spacer"),
        this.count,
        this.clear,
      ),
      this.tools,
      el("div.scrolls", el("table", el("thead", head), this.body)),
      this.more,
    );
  }

  useChanges() {
    this.changes = new Map(this.overview.changes?.cases.map((one) => [one.id, one.change]));
    this.texts = new Map();
    this.body.replaceChildren();
  }

  /** @param {Row} row */
  matches(row) {
    const { search, status, operation, group, change, only } = this.filters;
    if ((status && row.status !== status) || (operation && row.operation !== operation)) return false;
    if (group && (row.status === "PASS" || groupOf(row) !== group)) return false;
    if (change && this.changes.get(row.id) !== change) return false;
    if (Object.hasOwn(ONLY, only) && !ONLY[only](row)) return false;
    const wanted = words(search.toLowerCase()).split(/\s+/);
    return !search || wanted.every((word) => this.text(row).includes(word));
  }

  /** @param {Row} row */
  facts(row) {
    const change = this.changes.get(row.id);
    const attempts =
      row.attempts > 1 &&
      `${counted(row.attempts, "attempt")}${row.bad_attempts ? `, ${row.bad_attempts} not clean` : ""}`;
    const severity = row.severity !== undefined && `severity ${figure(row.severity, 2)}`;
    return [row.decided, change !== "unchanged" && change && words(change), severity, attempts, row.operation]
      .filter(Boolean)
      .join(" · ");
  }

  /**
   * All that a row shows, and the hints behind it.
   * @param {Row} row
   */
  text(row) {
    if (!this.texts.has(row)) {
      const cells = Object.values(row.cells ?? {}).flatMap((cell) => [cell.figure, cell.mark && MARKS[cell.mark]]);
      const said = [row.origin, row.cause, row.reason, row.hints, ...row.codes, row.retried && "retried"];
      const all = [row.id, row.status, this.facts(row), ...cells, ...said].filter(Boolean);
      this.texts.set(row, words(all.join(" ").toLowerCase()).replaceAll("`", ""));
    }
    return this.texts.get(row) ?? "";
  }

  /** @param {Record<string, string>} changed @param {boolean} reveal */
  filter(changed, reveal = false) {
    const filters = Object.assign(this.filters, changed);
    /** @param {Row} row */
    const named = (row) => row.id.toLowerCase().includes(filters.search.trim().toLowerCase());
    // A case that is asked for by name comes before those whose hints use the word.
    this.rows = this.overview.rows
      .filter((row) => this.matches(row))
      .sort((first, second) => Number(named(second)) - Number(named(first)));
    [this.search.value, this.operation.value] = [filters.search, filters.operation];
    for (const name of ["status", "group", "change", "only"]) {
      for (const button of all(state.home ?? this.node, `[data-${name}]`))
        button.ariaPressed = String(button.dataset[name] === filters[name]);
    }
    this.clear.hidden = !Object.values(filters).some(Boolean);
    this.count.textContent = this.clear.hidden
      ? ""
      : `${whole(this.rows.length)} of ${counted(this.overview.rows.length, "case")}`;
    for (const frame of all(this.body, ".thumbnail")) thumbnailWatcher.unobserve(frame);
    this.body.replaceChildren();
    this.extend();
    replace(this.tools, host.gridTools?.(this));
    replaceAddress(filters);
    if (reveal) this.node.scrollIntoView({ block: "nearest" });
  }

  extend() {
    const shown = this.body.childElementCount;
    const rows = this.rows.slice(shown, shown + ROWS_AT_ONCE);
    const nodes = rows.map((row) => this.row(row));
    this.body.append(...nodes);
    host.completeRows?.(rows, nodes[0], (row) => {
      this.texts.delete(row);
      const empty = nodes[rows.indexOf(row)].querySelectorAll(".boundary");
      for (const [at, cell] of this.cells(row).entries()) empty[at].replaceWith(cell);
    });
    this.more.textContent = `Show more: ${whole(this.rows.length - this.body.childElementCount)} left`;
    this.more.hidden = this.body.childElementCount === this.rows.length;
  }

  /**
   * Put the keyboard on a row's link.
   * @param {number} index
   */
  focus(index) {
    if (!this.rows[index]) return;
    while (this.body.childElementCount <= index) this.extend();
    this.body.children[index].querySelector("a")?.focus();
  }

  /** @param {number} direction */
  step(direction) {
    const current = [...this.body.children].findIndex((row) => row.contains(focused()));
    this.focus(current < 0 ? 0 : current + direction);
  }

  /** @param {Row} row */
  cells(row) {
    /** @param {string} name */
    const cell = (name) => {
      if (!row.cells) return el("span.cell.KEPT");
      if (!Object.hasOwn(row.cells, name)) return undefined;
      const { status, mark: kind, figure: amount } = row.cells[name];
      return el(
        `a.cell.${status ?? "KEPT"}`,
        { href: addressOf({ case: row.id, boundary: name }), tabindex: -1 },
        mark(status),
        amount && el("span.amount", amount),
        kind && el(`span.tag.${kind}`, MARKS[kind]),
      );
    };
    return this.overview.boundaries.map((name) => el("td.boundary", cell(name)));
  }

  /** @param {Row} row */
  row(row) {
    const facts = this.facts(row);
    return el(
      "tr",
      el(
        "td",
        el(
          "a.name",
          { href: addressOf({ case: row.id }), "data-focus": `case ${row.id}` },
          host.thumbnail(row),
          el(
            "span.text",
            el("b", { title: row.id }, row.id),
            el("span.quiet.cut", { title: facts }, chip(row.status), facts),
          ),
        ),
      ),
      this.cells(row),
      el(
        "td.why",
        (row.cause || row.status !== "PASS") && el("b", causeOf(row)),
        el("span.quiet", { title: row.reason }, prose(row.reason)),
      ),
    );
  }
}

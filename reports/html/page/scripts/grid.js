// Cases by boundaries, worst first. Rows are made a page at a time, so thousands open at once.

const ROWS_AT_ONCE = 100;
const FILTERS = ["search", "status", "operation", "group", "change", "only"];
const MARKS = { origin: "origin", suspect: "origin?", healed: "healed" };
const ONLY = { retried: (row) => row.retried, decided: (row) => row.decided };

class Grid {
  constructor() {
    this.filters = Object.fromEntries(FILTERS.map((name) => [name, ""]));
    this.rows = overview.rows;
    const counts = groupBy(overview.rows, (row) => row.status);
    const operations = [...new Set(overview.rows.map((row) => row.operation))].filter(Boolean).sort();
    const status = (one) =>
      counts.has(one) &&
      el(
        "button.filter",
        { "data-status": one, onclick: () => this.filter({ status: this.filters.status === one ? "" : one }) },
        mark(one),
        one,
        el("b", null, whole(counts.get(one).length)),
      );
    const only = ([name, holds]) => {
      const count = overview.rows.filter(holds).length;
      const onclick = () => this.filter({ only: this.filters.only === name ? "" : name });
      return count > 0 && el("button.filter", { "data-only": name, onclick }, name, el("b", null, whole(count)));
    };
    this.search = el("input", {
      type: "search",
      placeholder: "Search cases, codes and hints",
      "aria-label": "Search",
      oninput: () => this.filter({ search: this.search.value }),
    });
    this.operation = el(
      "select",
      { "aria-label": "Operation", onchange: () => this.filter({ operation: this.operation.value }) },
      el("option", { value: "" }, "All operations"),
      operations.map((one) => el("option", { value: one }, one)),
    );
    [this.body, this.count, this.tools] = [el("tbody"), el("span.quiet", { role: "status" }), el("div.filters.tools")];
    this.useChanges();
    this.clear = el(
      "button",
      { onclick: () => this.filter(Object.fromEntries(FILTERS.map((name) => [name, ""]))) },
      "Clear filters",
    );
    this.more = el("button.more", { onclick: () => this.focus(this.body.childElementCount) }, "Show more");
    const head = el(
      "tr",
      null,
      el("th", null, "Case"),
      overview.boundaries.map((name) => el("th.boundary", { title: name }, name)),
      el("th.why", null, "Why"),
    );
    this.node = el(
      "section.card.grid",
      { "aria-label": "Cases" },
      el(
        "div.filters",
        null,
        this.search,
        STATUSES.map(status),
        Object.entries(ONLY).map(only),
        operations.length > 1 && this.operation,
        el("span.spacer"),
        this.count,
        this.clear,
      ),
      this.tools,
      el("div.scrolls", null, el("table", null, el("thead", null, head), this.body)),
      this.more,
    );
  }

  useChanges() {
    this.changes = new Map(overview.changes?.cases.map((one) => [one.id, one.change]));
    this.texts = new Map();
    this.body.replaceChildren();
  }

  matches(row) {
    const { search, status, operation, group, change, only } = this.filters;
    if ((status && row.status !== status) || (operation && row.operation !== operation)) return false;
    if (group && (row.status === "PASS" || groupOf(row) !== group)) return false;
    if (change && this.changes.get(row.id) !== change) return false;
    if (Object.hasOwn(ONLY, only) && !ONLY[only](row)) return false;
    const wanted = words(search.toLowerCase()).split(/\s+/);
    return !search || wanted.every((word) => this.text(row).includes(word));
  }

  facts(row) {
    const change = this.changes.get(row.id);
    const attempts =
      row.attempts > 1 &&
      `${counted(row.attempts, "attempt")}${row.bad_attempts ? `, ${row.bad_attempts} not clean` : ""}`;
    return [row.decided, change !== "unchanged" && change && words(change), attempts, row.operation]
      .filter(Boolean)
      .join(" · ");
  }

  /** All that a row shows, and the hints behind it. */
  text(row) {
    if (!this.texts.has(row)) {
      const cells = Object.values(row.cells ?? {}).flatMap((cell) => [cell.figure, MARKS[cell.mark]]);
      const said = [row.origin, row.cause, row.reason, row.hints, ...row.codes, row.retried && "retried"];
      const all = [row.id, row.status, this.facts(row), ...cells, ...said].filter(Boolean);
      this.texts.set(row, words(all.join(" ").toLowerCase()).replaceAll("`", ""));
    }
    return this.texts.get(row);
  }

  filter(changed, reveal = false) {
    const filters = Object.assign(this.filters, changed);
    const named = (row) => row.id.toLowerCase().includes(filters.search.trim().toLowerCase());
    // A case that is asked for by name comes before those whose hints use the word.
    this.rows = overview.rows.filter((row) => this.matches(row)).sort((first, second) => named(second) - named(first));
    [this.search.value, this.operation.value] = [filters.search, filters.operation];
    for (const name of ["status", "group", "change", "only"]) {
      home
        .querySelectorAll(`[data-${name}]`)
        .forEach((button) => button.setAttribute("aria-pressed", button.dataset[name] === filters[name]));
    }
    this.clear.hidden = !Object.values(filters).some(Boolean);
    this.count.textContent = this.clear.hidden
      ? ""
      : `${whole(this.rows.length)} of ${counted(overview.rows.length, "case")}`;
    this.body.querySelectorAll(".thumbnail").forEach((frame) => thumbnailWatcher.unobserve(frame));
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
    host.completeRows?.(rows, nodes, (row) => {
      this.texts.delete(row);
      const empty = nodes[rows.indexOf(row)].querySelectorAll(".boundary");
      this.cells(row).forEach((cell, at) => empty[at].replaceWith(cell));
    });
    this.more.textContent = `Show more: ${whole(this.rows.length - this.body.childElementCount)} left`;
    this.more.hidden = this.body.childElementCount === this.rows.length;
  }

  /** Put the keyboard on a row's link. */
  focus(index) {
    if (!this.rows[index]) return;
    while (this.body.childElementCount <= index) this.extend();
    this.body.children[index].querySelector("a").focus();
  }

  step(direction) {
    const current = [...this.body.children].indexOf(document.activeElement.closest("tr"));
    this.focus(current < 0 ? 0 : current + direction);
  }

  cells(row) {
    const cell = (name) => {
      if (!row.cells) return el("span.cell.KEPT");
      if (!Object.hasOwn(row.cells, name)) return undefined;
      const { status, mark: kind, figure: amount } = row.cells[name];
      return el(
        `a.cell.${status ?? "KEPT"}`,
        { href: addressOf({ case: row.id, boundary: name }), tabindex: -1 },
        mark(status),
        amount && el("span.amount", null, amount),
        kind && el(`span.tag.${kind}`, null, MARKS[kind]),
      );
    };
    return overview.boundaries.map((name) => el("td.boundary", null, cell(name)));
  }

  row(row) {
    const facts = this.facts(row);
    return el(
      "tr",
      null,
      el(
        "td",
        null,
        el(
          "a.name",
          { href: addressOf({ case: row.id }) },
          host.thumbnail(row),
          el(
            "span.text",
            null,
            el("b", { title: row.id }, row.id),
            el("span.quiet.cut", { title: facts }, chip(row.status), facts),
          ),
        ),
      ),
      this.cells(row),
      el(
        "td.why",
        null,
        (row.cause || row.status !== "PASS") && el("b", null, causeOf(row)),
        el("span.quiet", { title: row.reason }, prose(row.reason)),
      ),
    );
  }
}

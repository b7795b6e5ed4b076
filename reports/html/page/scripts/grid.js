// Cases by boundaries, worst first. Rows are made a page at a time, so thousands open at once.

const ROWS_AT_ONCE = 100;
const FILTERS = ["search", "status", "operation", "group", "change"];
const MARKS = { origin: "origin", suspect: "origin?", healed: "healed" };

class Grid {
  constructor() {
    this.filters = Object.fromEntries(FILTERS.map((name) => [name, ""]));
    this.changes = new Map(overview.changes?.cases.map((one) => [one.id, one.change]));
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
    [this.body, this.count] = [el("tbody"), el("span.quiet", { role: "status" })];
    this.clear = el(
      "button",
      { onclick: () => this.filter(Object.fromEntries(FILTERS.map((name) => [name, ""]))) },
      "Clear filters",
    );
    this.more = el("button.more", { onclick: () => this.extend() }, "Show more");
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
        operations.length > 1 && this.operation,
        el("span.spacer"),
        this.count,
        this.clear,
      ),
      el("div.scrolls", null, el("table", null, el("thead", null, head), this.body)),
      this.more,
    );
  }

  matches(row) {
    const { search, status, operation, group, change } = this.filters;
    if ((status && row.status !== status) || (operation && row.operation !== operation)) return false;
    if (group && (row.status === "PASS" || groupOf(row) !== group)) return false;
    if (change && this.changes.get(row.id) !== change) return false;
    const text = words(
      [row.id, row.status, row.operation, row.origin, row.cause, row.reason, ...row.codes].join(" ").toLowerCase(),
    );
    return words(search.toLowerCase())
      .split(/\s+/)
      .every((word) => text.includes(word));
  }

  filter(changed, reveal = false) {
    const filters = Object.assign(this.filters, changed);
    this.rows = overview.rows.filter((row) => this.matches(row));
    [this.search.value, this.operation.value] = [filters.search, filters.operation];
    for (const name of ["status", "group", "change"]) {
      document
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
    replaceAddress(filters);
    if (reveal) this.node.scrollIntoView({ block: "nearest" });
  }

  extend() {
    const shown = this.body.childElementCount;
    this.body.append(...this.rows.slice(shown, shown + ROWS_AT_ONCE).map((row) => this.row(row)));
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

  row(row) {
    const cell = (name) => {
      if (!Object.hasOwn(row.cells, name)) return el("td.boundary");
      const { status, mark: kind, figure: amount } = row.cells[name];
      const link = { href: addressOf({ case: row.id, boundary: name }), tabindex: -1 };
      return el(
        "td.boundary",
        null,
        el(
          `a.cell.${status ?? "KEPT"}`,
          link,
          mark(status),
          amount && el("span.amount", null, amount),
          kind && el(`span.tag.${kind}`, null, MARKS[kind]),
        ),
      );
    };
    const change = this.changes.get(row.id);
    const retried =
      row.attempts > 1 &&
      `${counted(row.attempts, "attempt")}${row.bad_attempts ? `, ${row.bad_attempts} not clean` : ""}`;
    const facts = [change !== "unchanged" && change && words(change), retried, row.operation]
      .filter(Boolean)
      .join(" · ");
    return el(
      "tr",
      null,
      el(
        "td",
        null,
        el(
          "a.name",
          { href: addressOf({ case: row.id }) },
          thumbnail(row.thumbnail),
          el("span.text", null, el("b", null, row.id), el("span.quiet.cut", { title: facts }, chip(row.status), facts)),
        ),
      ),
      overview.boundaries.map(cell),
      el(
        "td.why",
        null,
        (row.cause || row.status !== "PASS") && el("b", null, causeOf(row)),
        el("span.quiet", { title: row.reason }, prose(row.reason)),
      ),
    );
  }
}

// The run at a glance: the verdict, what failures have in common, and what changed since the base.

const SHOWN_GROUPS = 4;
const SHOWN_CHANGES = 200;
const OPEN_CHANGES = 12; // more would push the grid out of sight
const CHANGE_STATUS = {
  error: "ERROR",
  missing: "ERROR",
  newly_failing: "FAIL",
  worse: "FAIL",
  needs_review: "REVIEW",
  drifting: "REVIEW",
  fixed: "PASS",
};

function causeOf(row) {
  return words(row.cause || (row.codes[0] ?? "").toLowerCase());
}

function groupOf(row) {
  return JSON.stringify([row.origin, causeOf(row)]);
}

function verdictHeader() {
  const { rows, status } = overview;
  const counts = groupBy(rows, (row) => row.status);
  const phrases = { ERROR: "could not be evaluated", FAIL: "failed", REVIEW: "need a review", PASS: "passed" };
  const present = STATUSES.filter((one) => counts.has(one));
  const waived = rows.filter((row) => row.decided === "waived").length;
  const phrase = (one) =>
    `${whole(counts.get(one).length)} ${counts.get(one).length === 1 ? phrases[one].replace("need", "needs") : phrases[one]}`;
  return el(
    "header.verdict",
    null,
    el(
      "div.heading",
      null,
      el("div.title", null, chip(status), el("h1", null, overview.title)),
      el("span.spacer"),
      host.runTools?.(),
    ),
    el(
      "p.tally",
      null,
      `${counted(rows.length, "case")}: ${present.map(phrase).join(", ")}`,
      waived > 0 && `. ${whole(waived)} of the failures ${waived === 1 ? "is" : "are"} waived.`,
    ),
    el(
      "div.shares",
      { "aria-hidden": true },
      present.map((one) => el(`i.${one}`, { style: { flex: counts.get(one).length } })),
    ),
    el(
      "dl.facts",
      null,
      overview.facts.map(([name, value]) => el("div", null, el("dt", null, name), el("dd", null, value))),
    ),
    findingList(overview.findings),
    overview.notes.map((note) => el("p.quiet", null, note)),
  );
}

function folded(items, shown, noun) {
  const rest = items.length > shown + 1 ? items.slice(shown) : [];
  return [
    items.slice(0, items.length - rest.length),
    rest.length > 0 && el("details", null, el("summary", null, counted(rest.length, `more ${noun}`)), rest),
  ];
}

function groupsCard(grid) {
  const troubled = overview.rows.filter((row) => row.status !== "PASS");
  const item = ([key, rows]) => {
    const [{ origin, advice, reason }] = rows;
    const where = origin && (origin.startsWith("after ") ? ` ${origin}` : ` at ${origin}`);
    return el(
      "button.group",
      { "data-group": key, onclick: () => grid.filter({ group: grid.filters.group === key ? "" : key }, true) },
      el(`b.count.${rows[0].status}`, null, whole(rows.length)),
      el(
        "span.text",
        null,
        el("b", null, causeOf(rows[0])),
        where,
        el("span.quiet.cut", { title: advice || reason }, prose(advice || reason)),
      ),
    );
  };
  const groups = [...groupBy(troubled, groupOf)].sort((first, second) => second[1].length - first[1].length);
  return groups.length > 0 && card("Failures by origin and hint", folded(groups.map(item), SHOWN_GROUPS, "group"));
}

function changesCard(grid) {
  const { base, counts, cases, findings, paired_test: test } = overview.changes;
  const kind = ([change, count]) =>
    count > 0 &&
    el(
      "button.filter",
      {
        "data-change": change,
        disabled: change === "missing" ? "" : null,
        onclick: () => grid.filter({ change: grid.filters.change === change ? "" : change }, true),
      },
      change in CHANGE_STATUS && mark(CHANGE_STATUS[change]),
      words(change),
      el("b", null, whole(count)),
    );
  const changed = cases.filter(({ change }) => change !== "unchanged" && change !== "still_failing");
  const row = (one) => [
    one.candidate_status ? el("a", { href: addressOf({ case: one.id }) }, one.id) : one.id,
    words(one.change) + (one.waived ? " (waived)" : ""),
    el(
      "span.rule",
      null,
      one.base_status ? chip(one.base_status) : "absent",
      icon("right"),
      one.candidate_status ? chip(one.candidate_status) : "absent",
    ),
    el("span.quiet", null, one.detail),
  ];
  const chance = `Of ${counted(test.pairs, "paired case")}, ${whole(test.newly_failing)} began to fail and ${whole(test.fixed)} stopped`;
  const listed =
    changed.length > SHOWN_CHANGES ? `The gravest ${SHOWN_CHANGES} changes` : counted(changed.length, "change");
  return card(
    `Since ${base.release ?? "run"} (${base.run_id})`,
    findingList(findings.filter(({ code }) => ["REGRESSION", "NOT_COMPARABLE"].includes(code))),
    el(
      "div.filters",
      null,
      Object.entries(counts).map(kind),
      test.newly_failing + test.fixed > 0 &&
        el(
          "span.quiet",
          null,
          `${chance}: McNemar's exact p ${test.p_value < 0.0001 ? "< 0.0001" : `= ${figure(test.p_value, 2)}`}.`,
        ),
    ),
    changed.length > 0 &&
      el(
        "details.changes",
        { open: host.scope.base && changed.length <= OPEN_CHANGES ? "" : null },
        el("summary", null, listed),
        table(["Case", "Change", "Status", "Detail"], changed.slice(0, SHOWN_CHANGES).map(row)),
      ),
  );
}

function overviewPage(grid) {
  const { statistics, changes, commands } = overview;
  const cards = [groupsCard(grid), statistics?.attempts > 0 && [ratesCard(statistics), attemptsCard(statistics)]];
  return el(
    "div.overview",
    null,
    verdictHeader(),
    changes ? changesCard(grid) : host.scope.base && card("Comparing the two runs…"),
    el("div.cards", null, cards),
    grid.node,
    commandCard(commands),
  );
}

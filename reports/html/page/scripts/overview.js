// The run at a glance: the verdict, what failures have in common, and what changed since the base.

import { attemptsCard, ratesCard } from "./charts.js";
import { el } from "./dom.js";
import { causeOf, groupOf } from "./grid.js";
import { addressOf, host } from "./session.js";
import {
  card,
  chip,
  commandCard,
  findingList,
  folded,
  icon,
  mark,
  prose,
  STATUSES,
  shareBar,
  table,
} from "./widgets.js";
import { counted, figure, whole, words } from "./wording.js";

/** @import { Grid } from "./grid.js" */
/** @import { Overview, Row } from "./types.js" */

const SHOWN_GROUPS = 4;
const SHOWN_CHANGES = 200;
const OPEN_CHANGES = 12; // more would push the grid out of sight
/** @type {Record<string, Data.Status>} */
const CHANGE_STATUS = {
  error: "ERROR",
  missing: "ERROR",
  newly_failing: "FAIL",
  worse: "FAIL",
  needs_review: "REVIEW",
  drifting: "REVIEW",
  fixed: "PASS",
};

/**
 * A comparison that was asked for by its address has its own verdict, and names both its sides.
 * @param {Overview} overview
 */
export function titleOf({ title, status, changes }) {
  if (!(changes && host.scope.base)) return { title, status };
  const { base, candidate } = changes;
  const [before, after] = [base, candidate].map(({ suite, release, run_id: id }) => {
    const name = release && base.release !== candidate.release ? release : id;
    return base.suite === candidate.suite ? name : `${suite} ${name}`;
  });
  return {
    title: `${base.suite === candidate.suite ? `${title}: ` : ""}${after} against ${before}`,
    status: changes.status,
  };
}

/** @param {Overview} overview */
function verdictHeader(overview) {
  const { rows } = overview;
  const { title, status } = titleOf(overview);
  const phrases = { ERROR: "could not be evaluated", FAIL: "failed", REVIEW: "need a review", PASS: "passed" };
  const counts = Object.fromEntries(STATUSES.map((one) => [one, rows.filter((row) => row.status === one).length]));
  const waived = rows.filter((row) => row.decided === "waived").length;
  const said = STATUSES.filter((one) => counts[one]).map(
    (one) => `${whole(counts[one])} ${phrases[one].replace("need", counts[one] === 1 ? "needs" : "need")}`,
  );
  return el(
    "header.verdict",
    el("div.heading", el("div.title", chip(status), el("h1", title)), el("span.spacer"), host.runTools?.()),
    el(
      "p.tally",
      `${counted(rows.length, "case")}: ${said.join(", ")}`,
      waived > 0 && `. ${whole(waived)} of the failures ${waived === 1 ? "is" : "are"} waived.`,
    ),
    shareBar(counts),
    el(
      "dl.facts",
      overview.facts.map(([name, value]) => el("div", el("dt", name), el("dd", value))),
    ),
    findingList(overview.findings),
    overview.notes.map((note) => el("p.quiet", note)),
  );
}

/** @param {Grid} grid */
function groupsCard(grid) {
  const troubled = grid.overview.rows.filter((row) => row.status !== "PASS");
  /** @param {[string, Row[]]} group */
  const item = ([key, rows]) => {
    const [{ origin, advice, reason }] = rows;
    const where = origin && (origin.startsWith("after ") ? ` ${origin}` : ` at ${origin}`);
    return el(
      "button.group",
      { "data-group": key, onclick: () => grid.filter({ group: grid.filters.group === key ? "" : key }, true) },
      el(`b.count.${rows[0].status}`, whole(rows.length)),
      el(
        "span.text",
        el("b", causeOf(rows[0])),
        where,
        el("span.quiet.cut", { title: advice || reason }, prose(advice || reason)),
      ),
    );
  };
  const groups = [...Map.groupBy(troubled, groupOf)].sort((first, second) => second[1].length - first[1].length);
  return groups.length > 0 && card("Failures by origin and hint", folded(groups.map(item), SHOWN_GROUPS, "group"));
}

/** @param {Grid} grid @param {Data.RunComparison} changes */
function changesCard(grid, changes) {
  const { base, counts, cases, findings, paired_test: test } = changes;
  const { p_value: chanceAlone = 1 } = test;
  /** @param {[string, number]} entry */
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
      el("b", whole(count)),
    );
  const changed = cases.filter(({ change }) => change !== "unchanged" && change !== "still_failing");
  /** @param {Data.CaseChange} one */
  const row = (one) => [
    one.candidate_status ? el("a", { href: addressOf({ case: one.id }) }, one.id) : one.id,
    words(one.change) + (one.waived ? " (waived)" : ""),
    el(
      "span.rule",
      one.base_status ? chip(one.base_status) : "absent",
      icon("right"),
      one.candidate_status ? chip(one.candidate_status) : "absent",
    ),
    el("span.quiet", one.detail),
  ];
  const chance = `Of ${counted(test.pairs, "paired case")}, ${whole(test.newly_failing)} began to fail and ${whole(test.fixed)} stopped`;
  const listed =
    changed.length > SHOWN_CHANGES ? `The gravest ${SHOWN_CHANGES} changes` : counted(changed.length, "change");
  return card(
    `Against ${base.release ?? `run ${base.run_id}`}`,
    findingList(findings.filter(({ code }) => ["REGRESSION", "NOT_COMPARABLE"].includes(code))),
    el(
      "div.filters",
      Object.entries(counts).map(kind),
      test.newly_failing + test.fixed > 0 &&
        el(
          "span.quiet",
          `${chance}: McNemar's exact p ${chanceAlone < 0.0001 ? "< 0.0001" : `= ${figure(chanceAlone, 2)}`}.`,
        ),
    ),
    changed.length > 0 &&
      el(
        "details.changes",
        { open: host.scope.base && changed.length <= OPEN_CHANGES ? "" : null },
        el("summary", listed),
        table(["Case", "Change", "Status", "Detail"], changed.slice(0, SHOWN_CHANGES).map(row)),
      ),
  );
}

/** @param {Grid} grid */
export function overviewPage(grid) {
  const { statistics, changes, commands } = grid.overview;
  const cards = [groupsCard(grid), statistics?.attempts && [ratesCard(statistics), attemptsCard(statistics)]];
  return el(
    "div.overview",
    verdictHeader(grid.overview),
    changes ? changesCard(grid, changes) : host.scope.base && card("Comparing the two runs…"),
    el("div.cards", cards),
    grid.node,
    commandCard(commands),
  );
}

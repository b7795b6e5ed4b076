// A suite from release to release: its verdicts and costs, then each measure of each case.

import { ruleOf } from "../../../html/page/scripts/details.js";
import { all, el } from "../../../html/page/scripts/dom.js";
import { addressOf, goTo, replaceAddress } from "../../../html/page/scripts/session.js";
import { choice, prose, shareBar } from "../../../html/page/scripts/widgets.js";
import { counted, figure, percent, whole } from "../../../html/page/scripts/wording.js";
import { listing, listRuns, releaseOf } from "./listing.js";
import { alarm, countsText, pageHeading } from "./parts.js";
import { linePlot, plotFrame } from "./plots.js";
import { ask } from "./server.js";

const HISTORY_FILTERS = ["suite", "last", "case", "search", "operation", "boundary", "rule"];
const TYPING_MILLISECONDS = 250;

/** @param {Data.HistoryRelease[]} releases */
function releasePlots(releases) {
  const hrefs = releases.map(({ run_id: run, stored }) =>
    stored ? addressOf({ run: releaseOf(run) }, {}) : undefined,
  );
  const bars = releases.map((one, release) => ({
    release,
    text: countsText(one),
    href: hrefs[release],
    marks: shareBar(one.counts),
  }));
  /**
   * @param {"first_attempt_violation_rate" | "latency" | "cost"} key
   * @param {string} title
   * @param {(value: number) => string} format
   */
  const plot = (key, title, format) => {
    const points = releases
      .map((one, release) => ({ release, value: one[key], href: hrefs[release] }))
      .filter(({ value }) => value !== undefined);
    return points.length > 0 && linePlot({ title, releases }, points, format);
  };
  return [
    plotFrame({ title: "Verdicts, as each run ended", releases }, bars),
    plot("first_attempt_violation_rate", "First attempts that failed", percent),
    plot("latency", "Time for a request", (value) => `${figure(value, 3)} s`),
    plot("cost", "Cost of a request", (value) => figure(value, 3)),
  ];
}

/** @param {Data.Plot} plot @param {Data.HistoryRelease[]} releases */
function measurePlot({ case: id, boundary, rule, at_least: atLeast, points, steps }, releases) {
  const { label, unit } = ruleOf(rule);
  /** @param {number} value */
  const format = (value) => (unit === "fraction" ? percent(value) : figure(value, 3));
  const drawn = points.map((one, index) => {
    const { value = 0, limit = 0 } = one;
    const base = points[index - 1]?.stored ? points[index - 1].run_id : undefined;
    return {
      ...one,
      href: one.stored ? addressOf({ run: one.run_id, base, case: id, boundary }, {}) : undefined,
      broken: atLeast ? value < limit : value > limit,
      stepped: steps.some((step) => step.run_id === one.run_id),
    };
  });
  /** @param {Data.MeasureStep} step */
  const tag = ({ release, run_id: run, before, after, worse, gradual, fixture_changed: refitted }) =>
    el(
      `a.step.${worse ? "FAIL" : "PASS"}`,
      { href: drawn.find((one) => one.run_id === run)?.href },
      el(
        "b",
        `${gradual ? "Crept" : "Stepped"} ${after > before ? "up" : "down"}${gradual ? ", as of" : " in"} ${release}`,
      ),
      `: ${format(before)} to ${format(after)}`,
      refitted && ", with a new fixture or contract",
    );
  const tags = steps
    .toSorted((first, second) => Number(second.worse) - Number(first.worse))
    .slice(0, 2)
    .map(tag);
  return linePlot(
    { title: id, subtitle: `${label} at ${boundary}`, tags, releases },
    drawn,
    format,
    atLeast ? "≥" : "≤",
  );
}

/** @param {URLSearchParams} link */
export async function historyPage(link) {
  await listRuns();
  const suites = [...new Set(listing.releases.map(({ suite }) => suite))];
  const filters = Object.fromEntries(HISTORY_FILTERS.map((name) => [name, link.get(name) ?? ""]));
  filters.suite ||= suites[0];
  if (!suites.includes(filters.suite))
    return el(
      "div.page",
      pageHeading("History"),
      el("p.nothing.card", prose("There is no history yet. It begins with the first `pixelfence run` of a suite.")),
    );
  const { releases, choices, ...first } = await ask("history", filters);
  const [plots, summary] = [el("div.plots"), el("span.quiet", { role: "status" })];
  /** @param {Pick<Data.HistoryPage, "plots" | "count" | "worsened">} page */
  const show = (page) => {
    plots.append(...page.plots.map((plot) => measurePlot(plot, releases)));
    summary.textContent = `${counted(page.count, "measure")}, ${whole(page.worsened)} changed for the worse`;
    more.textContent = `Show more: ${whole(page.count - plots.childElementCount)} left`;
    more.hidden = plots.childElementCount >= page.count;
  };
  let asked = 0;
  /** @param {number} skip */
  const load = async (skip) => {
    const turn = ++asked;
    const page = await ask("history", { ...filters, skip }).catch(alarm);
    if (!page || turn !== asked || !plots.isConnected) return;
    if (!skip) {
      plots.replaceChildren();
      replaceAddress(filters);
    }
    show(page);
    if (skip) all(plots, "[tabindex='0']")[skip]?.focus();
  };
  const more = el("button.more", { onclick: () => load(plots.childElementCount) });
  /** @param {Record<string, string>} changed */
  const narrow = (changed) => {
    Object.assign(filters, changed);
    load(0);
  };
  /** @param {Record<string, string>} changed */
  const go = (changed) => goTo({ ...filters, ...changed });
  /** @param {string} name @param {string} label @param {string} all @param {(value: string) => string} text */
  const filter = (name, label, all, text = (value) => value) =>
    choices[name].length > 1 &&
    choice(label, [["", all], ...choices[name].map((value) => [value, text(value)])], filters[name], (value) =>
      narrow({ [name]: value }),
    );
  let timer = 0;
  const search = el("input", {
    type: "search",
    placeholder: "Search cases",
    "aria-label": "Search",
    value: filters.case || filters.search,
    "data-focus": "search",
    oninput: ({ currentTarget: { value } }) => {
      clearTimeout(timer);
      timer = setTimeout(() => narrow({ case: "", search: value }), TYPING_MILLISECONDS);
    },
  });
  const spans = [
    ["20", "Last 20 releases"],
    ["", "Last 50 releases"],
    ["0", "All releases"],
  ];
  const cleared = { case: "", search: "", operation: "", boundary: "", rule: "" };
  show(first);
  return el(
    "div.page.history",
    pageHeading(
      `History of ${filters.suite}`,
      suites.length > 1 &&
        choice(
          "Suite",
          suites.map((one) => [one, one]),
          filters.suite,
          (suite) => go({ ...cleared, suite }),
        ),
      choice("Releases", spans, filters.last, (last) => go({ last })),
    ),
    !filters.case && el("div.plots.overall", releasePlots(releases)),
    el(
      "div.filters",
      search,
      filter("rule", "Measure", "All measures", (rule) => ruleOf(rule).label),
      filter("boundary", "Boundary", "Deciding boundaries"),
      filter("operation", "Operation", "All operations"),
      el("span.spacer"),
      summary,
    ),
    plots,
    more,
  );
}

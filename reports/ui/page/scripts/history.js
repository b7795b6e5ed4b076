// A suite from release to release: its verdicts and costs, then each measure of each case.

const HISTORY_FILTERS = ["suite", "last", "case", "search", "operation", "boundary", "rule"];
const TYPING_MILLISECONDS = 250;

function releasePlots(releases) {
  const href = (release) => addressOf({ run: releases[release].run_id }, {});
  const bars = releases.map((one, release) => ({
    release,
    text: countsText(one),
    href: href(release),
    marks: shareBar(one.counts),
  }));
  const plot = (key, title, format) => {
    const points = releases
      .map((one, release) => ({ release, value: one[key], href: href(release) }))
      .filter(({ value }) => value !== undefined);
    return points.length > 0 && linePlot({ title, releases, points, format });
  };
  return [
    plotFrame({ title: "Verdicts, as each run ended", releases, columns: bars }),
    plot("first_attempt_violation_rate", "First attempts that failed", percent),
    plot("latency", "Time for a request", (value) => `${figure(value, 3)} s`),
    plot("cost", "Cost of a request", (value) => figure(value, 3)),
  ];
}

function measurePlot({ case: id, boundary, rule, at_least: atLeast, points, steps }, releases) {
  const { label, unit } = ruleOf(rule);
  const format = (value) => (unit === "fraction" ? percent(value) : figure(value, 3));
  const point = (one, index) => {
    const before = points[index - 1];
    const base = before && releases[before.release].stored && before.run_id;
    return {
      ...one,
      href: addressOf({ run: one.run_id, base, case: id, boundary }, {}),
      broken: atLeast ? one.value < one.limit : one.value > one.limit,
      stepped: steps.some((step) => step.run_id === one.run_id),
    };
  };
  const drawn = points.map(point);
  const tag = ({ release, run_id: run, before, after, worse, gradual, fixture_changed: refitted }) =>
    el(
      `a.step.${worse ? "FAIL" : "PASS"}`,
      { href: drawn.find((one) => one.run_id === run)?.href },
      el(
        "b",
        null,
        `${gradual ? "Crept" : "Stepped"} ${after > before ? "up" : "down"}${gradual ? ", as of" : " in"} ${release}`,
      ),
      `: ${format(before)} to ${format(after)}`,
      refitted && ", with a new fixture or contract",
    );
  const tags = steps
    .toSorted((first, second) => second.worse - first.worse)
    .slice(0, 2)
    .map(tag);
  return linePlot({
    title: id,
    subtitle: `${label} at ${boundary}`,
    tags,
    releases,
    points: drawn,
    format,
    limitSign: atLeast ? "≥" : "≤",
  });
}

async function historyPage(link) {
  await listRuns();
  const suites = [...new Set(listedRuns.filter((run) => run.rank !== undefined).map((run) => run.suite))];
  const filters = Object.fromEntries(HISTORY_FILTERS.map((name) => [name, link.get(name) ?? ""]));
  filters.suite ||= suites[0];
  if (!suites.includes(filters.suite))
    return el(
      "div.page",
      null,
      pageHeading("History"),
      el(
        "p.nothing.card",
        null,
        prose("There is no history yet. It begins with the first `pixelfence run` of a suite."),
      ),
    );
  const { releases, choices, ...first } = await ask("history", filters);
  const [plots, summary] = [el("div.plots"), el("span.quiet", { role: "status" })];
  const show = (page) => {
    plots.append(...page.plots.map((plot) => measurePlot(plot, releases)));
    summary.textContent = `${counted(page.count, "measure")}, ${whole(page.worsened)} changed for the worse`;
    more.textContent = `Show more: ${whole(page.count - plots.childElementCount)} left`;
    more.hidden = plots.childElementCount >= page.count;
  };
  let asked = 0;
  const load = async (skip) => {
    const turn = ++asked;
    const page = await ask("history", { ...filters, skip }).catch((error) => toast(error.message));
    if (!page || turn !== asked || !plots.isConnected) return;
    if (!skip) (plots.replaceChildren(), replaceAddress(filters));
    show(page);
    if (skip) plots.children[skip]?.querySelector("[tabindex='0']").focus();
  };
  const more = el("button.more", { onclick: () => load(plots.childElementCount) });
  const narrow = (changed) => (Object.assign(filters, changed), load(0));
  const go = (changed) => (location.hash = addressOf({ ...filters, ...changed }));
  const filter = (name, label, all, text = (value) => value) =>
    choices[name].length > 1 &&
    choice(label, [["", all], ...choices[name].map((value) => [value, text(value)])], filters[name], (value) =>
      narrow({ [name]: value }),
    );
  let timer;
  const search = el("input", {
    type: "search",
    placeholder: "Search cases",
    "aria-label": "Search",
    value: filters.case || filters.search,
    oninput: () => (
      clearTimeout(timer),
      (timer = setTimeout(() => narrow({ case: "", search: search.value }), TYPING_MILLISECONDS))
    ),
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
    null,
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
    !filters.case && el("div.plots.overall", null, releasePlots(releases)),
    el(
      "div.filters",
      null,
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

// The releases and runs of the store, and the choice of two to compare.

const RUNS_AT_ONCE = 25;

function moment(time) {
  return `${day(time)} ${time.slice(11, 16)} UTC`;
}

function pageHeading(title, ...tools) {
  return el("header.heading", null, el("h1", null, title), el("span.spacer"), tools);
}

/** `options` are pairs of a value and its label. */
function choice(label, options, value, onchange) {
  const option = ([one, text]) => el("option", { value: one, selected: one === (value ?? "") ? "" : null }, text);
  const attributes = { "aria-label": label, "data-focus": label, onchange: ({ target }) => onchange(target.value) };
  return el("select", attributes, options.map(option));
}

function tabs(page, current, entries) {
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

/** A list that grows by a button. The keyboard goes on at the first new item. */
function growing(container, items, count, draw) {
  const extend = (event) => {
    const shown = container.childElementCount;
    container.append(...items.slice(shown, shown + count).map(draw));
    more.textContent = `Show more: ${whole(items.length - container.childElementCount)} left`;
    more.hidden = container.childElementCount === items.length;
    if (event) container.children[shown].querySelector("a")?.focus();
  };
  const more = el("button.more", { onclick: extend });
  extend();
  return more;
}

function shareBar(counts) {
  const share = (one) => counts[one] > 0 && el(`i.${one}`, { style: { flex: counts[one] } });
  return el("span.shares", { "aria-hidden": true }, STATUSES.map(share));
}

function countsText({ counts, waived, out_of_range: outOfRange = [] }) {
  const part = (one) => `${whole(counts[one])} ${one}${one === "FAIL" && waived ? ` (${whole(waived)} waived)` : ""}`;
  const parts = STATUSES.filter((one) => counts[one]).map(part);
  return parts.join(", ") + (outOfRange.length > 0 ? ", but drifting" : "");
}

function runRow({ run_id: run, suite, release, started, finished, tags, previous }) {
  const [verdict, tally] = [el("td.standing", null, !finished && chip("KEPT", "unfinished")), el("td.tallied")];
  if (finished)
    askFor(tally, "tally", { run }).then(
      (now) => (
        replace(verdict, chip(now.status)),
        replace(tally, shareBar(now.counts), el("span.quiet", null, countsText(now)))
      ),
      (error) => (replace(verdict, chip("ERROR")), replace(tally, el("span.quiet", null, prose(error.message)))),
    );
  const name = [el("b", null, release ?? run), el("span.quiet", null, ` ${suite} `)];
  const before = previous && listedRuns.find((one) => one.run_id === previous);
  return el(
    "tr",
    null,
    verdict,
    el(
      "td.named",
      null,
      finished ? el("a", { href: addressOf({ run }, {}) }, name) : name,
      tags.map((tag) => el("span.tag", null, tag)),
    ),
    tally,
    el("td.quiet", null, moment(started)),
    el("td.quiet.wide", null, el("code", null, run)),
    el(
      "td",
      null,
      before &&
        el("a", { href: addressOf({ run, base: previous }, {}) }, `Compare with ${before.release ?? "the one before"}`),
    ),
  );
}

/** The suite that ran last comes first. */
function releasesInOrder() {
  const heads = listedRuns.filter((run) => run.rank !== undefined);
  return [...groupBy(heads, (run) => run.suite).values()].flatMap((runs) =>
    runs.sort((first, second) => second.rank - first.rank),
  );
}

async function runsPage(link) {
  await listRuns();
  const releases = releasesInOrder();
  const tab = link.get("tab") ?? (releases.length > 0 ? "releases" : "all");
  const list = el("section.card", { "aria-label": "Runs" });
  const show = (search) => {
    const text = (run) => [run.suite, run.release, run.run_id, ...run.tags].join(" ").toLowerCase();
    const wanted = search.toLowerCase().split(/\s+/);
    const runs = (tab === "all" ? listedRuns : releases).filter((run) =>
      wanted.every((word) => text(run).includes(word)),
    );
    const body = el("tbody");
    const more = growing(body, runs, RUNS_AT_ONCE, runRow);
    const head = ["Verdict", "Release", "Cases", "Started", "Run", ""].map((name) =>
      el(name === "Run" ? "th.wide" : "th", null, name),
    );
    const none = listedRuns.length > 0 ? "No run matches." : "This store holds no runs yet. `pixelfence run` adds one.";
    replace(
      list,
      runs.length > 0
        ? [el("table.runs", null, el("thead", null, el("tr", null, head)), body), more]
        : el("p.nothing", null, prose(none)),
    );
  };
  show("");
  const search = { type: "search", placeholder: "Search suites and releases", "aria-label": "Search" };
  return el(
    "div.page.listing",
    null,
    pageHeading("Runs", el("span.quiet.cut", null, SERVER.store)),
    el(
      "div.filters",
      null,
      tabs("runs", tab, [
        ["releases", `Releases ${whole(releases.length)}`],
        ["all", `All runs ${whole(listedRuns.length)}`],
      ]),
      el("input", { ...search, oninput: ({ target }) => show(target.value) }),
    ),
    list,
  );
}

/** It opens on the newest release against the one before. */
async function comparePage() {
  await listRuns();
  const finished = listedRuns.filter((run) => run.finished);
  const suite = finished.find((run) => run.previous)?.suite;
  const latest = releasesInOrder().find((run) => run.suite === suite);
  const [run, base] = latest ? [latest.run_id, latest.previous] : finished.map((one) => one.run_id);
  if (base) return currentLink().get("page") === "compare" && location.replace(addressOf({ run, base }, {}));
  const nothing = el("p.nothing.card", null, "A comparison needs two finished runs.");
  return el("div.page", null, pageHeading("Compare"), nothing);
}

/** A run knows nothing of the releases before it, so its heading is corrected once their ranges have been read. */
async function showRanges(tools) {
  const { run, base } = host.scope;
  const { status, out_of_range: found = [] } = await askFor(tools, "tally", { run }).catch(() => ({}));
  const header = tools.closest(".verdict");
  if (!header || found.length === 0) return;
  header.querySelector(".title .chip").replaceWith(chip(status));
  if (!base) header.append(findingList(found));
}

function runTools() {
  const { run, base } = host.scope;
  const options = listedRuns
    .filter((one) => one.finished)
    .map((one) => [one.run_id, [runName(one.run_id), ...one.tags, moment(one.started)].join(" · ")]);
  const go = (changed) => (location.hash = addressOf(changed));
  const others = options.filter(([id]) => id !== run || id === base);
  const tools = el(
    "div.filters.choices",
    null,
    choice("Base", [["", base ? "No base" : "Compare with…"], ...others], base, (id) => go({ base: id })),
    base && [icon("right"), choice("Run", options, run, (id) => go({ run: id }))],
  );
  showRanges(tools);
  return tools;
}

// The releases and runs of the store, and the choice of two to compare.

import { el, replace } from "../../../html/page/scripts/dom.js";
import { addressOf, currentLink, goTo, host, replaceAddress } from "../../../html/page/scripts/session.js";
import { chip, choice, findingList, icon, prose, shareBar } from "../../../html/page/scripts/widgets.js";
import { whole } from "../../../html/page/scripts/wording.js";
import { listed, listing, listRuns, runName } from "./listing.js";
import { alarm, countsText, growing, moment, pageHeading, tabs } from "./parts.js";
import { askFor, SERVER } from "./server.js";

const RUNS_AT_ONCE = 25;

/** @param {Data.ListedRun} entry */
function runRow({ run_id: run, suite, release, started, finished, tags, previous }) {
  const [verdict, tally] = [el("td.standing", !finished && chip("KEPT", "unfinished")), el("td.tallied")];
  if (finished)
    askFor(tally, "tally", { run }).then(
      (now) => {
        replace(verdict, chip(now.status));
        replace(tally, shareBar(now.counts), el("span.quiet", countsText(now)));
      },
      (error) => {
        replace(verdict, chip("ERROR"));
        replace(tally, el("span.quiet", prose(error.message)));
      },
    );
  const newest = listing.runs.find((one) => one.part_of === run && one.finished)?.run_id ?? run;
  const name = [el("b", release ?? run), el("span.quiet", ` ${suite} `)];
  const before = listed(previous);
  return el(
    "tr",
    verdict,
    el(
      "td.named",
      finished ? el("a", { href: addressOf({ run }, {}), "data-focus": run }, name) : name,
      tags.map((tag) => el("span.tag", tag)),
    ),
    tally,
    el("td.quiet", moment(started)),
    el("td.quiet.wide", el("code", newest)),
    el("td", before && el("a", { href: addressOf({ run, base: previous }, {}) }, `Compare with ${before.release}`)),
  );
}

/** @param {URLSearchParams} link */
export async function runsPage(link) {
  await listRuns();
  const { releases } = listing;
  const tab = link.get("tab") ?? (releases.length > 0 ? "releases" : "all");
  const list = el("section.card", { "aria-label": "Runs" });
  /** @param {string} search */
  const show = (search) => {
    /** @param {Data.ListedRun} run */
    const text = (run) => [run.suite, run.release, run.run_id, ...run.tags].join(" ").toLowerCase();
    const wanted = search.toLowerCase().split(/\s+/);
    const runs = (tab === "all" ? listing.runs : releases).filter((run) =>
      wanted.every((word) => text(run).includes(word)),
    );
    const body = el("tbody");
    const more = growing(body, runs, RUNS_AT_ONCE, runRow);
    const head = ["Verdict", "Release", "Cases", "Started", "Run", ""].map((name) =>
      el(name === "Run" ? "th.wide" : "th", name),
    );
    const none =
      listing.runs.length > 0 ? "No run matches." : "This store holds no runs yet. `pixelfence run` adds one.";
    replace(
      list,
      runs.length > 0 ? [el("table.runs", el("thead", el("tr", head)), body), more] : el("p.nothing", prose(none)),
    );
  };
  show(link.get("search") ?? "");
  const search = { type: "search", placeholder: "Search suites and releases", "aria-label": "Search" };
  return el(
    "div.page.listing",
    pageHeading("Runs", el("span.quiet.cut", SERVER.store)),
    el(
      "div.filters",
      tabs("runs", tab, [
        ["releases", `Releases ${whole(releases.length)}`],
        ["all", `All runs ${whole(listing.runs.length)}`],
      ]),
      el("input", {
        ...search,
        value: link.get("search"),
        "data-focus": "search",
        oninput: ({ currentTarget: { value } }) => {
          replaceAddress({ tab, search: value });
          show(value);
        },
      }),
    ),
    list,
  );
}

/** It opens on the newest release against the one before. */
export async function comparePage() {
  await listRuns();
  const latest = listing.releases.find((release) => release.previous);
  const finished = listing.runs.filter((run) => run.finished).map((run) => run.run_id);
  const [run, base] = latest ? [latest.run_id, latest.previous] : finished;
  if (!base)
    return el("div.page", pageHeading("Compare"), el("p.nothing.card", "A comparison needs two finished runs."));
  if (currentLink().get("page") === "compare") location.replace(addressOf({ run, base }, {}));
}

/**
 * A run knows nothing of the releases before it, so its heading is corrected once their ranges have been read.
 * @param {Element} tools
 */
async function showRanges(tools) {
  const tally = await askFor(tools, "tally", { run: host.scope.run }).catch(alarm);
  const header = tools.closest(".verdict");
  const found = tally && findingList(tally.out_of_range);
  if (!header || !found) return;
  header.querySelector(".title .chip")?.replaceWith(chip(tally.status));
  header.append(found);
}

export function runTools() {
  const { run, base } = host.scope;
  const options = [
    ...listing.releases.map((one) => [one.run_id, runName(one.run_id)]),
    ...listing.runs
      .filter((one) => one.finished)
      .map((one) => [one.run_id, [runName(one.run_id), `run of ${moment(one.started)}`, ...one.tags].join(" · ")]),
  ];
  const others = options.filter(([id]) => id !== run || id === base);
  const tools = el(
    "div.filters.choices",
    choice("Base", [["", base ? "No base" : "Compare with…"], ...others], base, (id) => goTo({ base: id })),
    base && [icon("right"), choice("Run", options, run, (id) => goTo({ run: id }))],
  );
  if (!base) showRanges(tools);
  return tools;
}

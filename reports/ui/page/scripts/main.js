// The start of the review app, in place of the report's: its pages, and what it adds to the report's views.

import { all, el, focused, replace } from "../../../html/page/scripts/dom.js";
import { bundles } from "../../../html/page/scripts/loading.js";
import { routeRun, showBar, start, useOverview } from "../../../html/page/scripts/routing.js";
import {
  addressOf,
  currentLink,
  host,
  main,
  messageOf,
  replaceAddress,
  state,
  whileBusy,
} from "../../../html/page/scripts/session.js";
import { prose } from "../../../html/page/scripts/widgets.js";
import { CaseTools, openTools } from "./case_tools.js";
import { ACTIONS, gridTools } from "./deciding.js";
import { historyPage } from "./history.js";
import { listRuns } from "./listing.js";
import { alarm } from "./parts.js";
import { decideOnTile, queuePage, stepTile } from "./queue.js";
import { comparePage, runsPage, runTools } from "./runs.js";
import { ask, askFor, SERVER, servedThumbnail, unpack, workOffBacklog } from "./server.js";
import { loadQueue, queueAsOverview, work } from "./waiting.js";

/** @import { Host, Row, Shortcut } from "../../../html/page/scripts/types.js" */
/** @import { Action } from "./deciding.js" */

/** @type {Record<string, [string, (link: URLSearchParams) => Promise<HTMLElement | undefined>]>} */
const PAGES = {
  runs: ["Runs", runsPage],
  history: ["History", historyPage],
  compare: ["Compare", comparePage],
  queue: ["Review", queuePage],
};
/** @type {Action[]} */
const KEYED_ACTIONS = ["approve", "reject", "waive", "withdraw"];
const ROWS_A_CALL = 25; // a screenful
const PATIENCE_MILLISECONDS = 1000;
const WATCHING_MILLISECONDS = 2000;

/** @type {Shortcut[]} */
const TRIAL_KEYS = [
  [["m", "s"], "Draw a permitted box or a strict region", (index) => all(main, "[data-pen]")[index]?.click()],
  [
    ["c", "C"],
    "Tick this change as meant, or all of them",
    (index) => (index ? openTools()?.trial.tick(state.openCase?.changes ?? []) : openTools()?.tickOne()),
  ],
];
/** @type {Shortcut[]} */
const WRITING_KEYS = [
  [["v"], "Save the mask into the suite, and move on", () => openTools()?.save()],
  [
    KEYED_ACTIONS.map((action) => ACTIONS[action].key),
    "Approve, reject or waive this case, or withdraw that",
    (index) => (state.openCase ? press(main, KEYED_ACTIONS[index]) : decideOnTile(KEYED_ACTIONS[index])),
  ],
  [
    ["Y", "X", "W"],
    "In the queue: decide its whole group",
    (index) => press(focused().closest(".bunch"), KEYED_ACTIONS[index]),
  ],
];

/** @type {{ wanted: string, readAt: number, compared?: boolean } | undefined} Which overview is in use. */
let loaded;
let visits = 0;

/** @param {Element | null} within @param {Action} action */
function press(within, action) {
  if (within) all(within, `[data-action=${action}]`)[0]?.click();
}

function navigation() {
  const { page, base } = host.scope;
  const current = page ?? (base ? "compare" : "runs");
  const links = Object.entries(PAGES).map(([name, [label]]) =>
    el(
      "a",
      { href: addressOf({ page: name }, {}), "aria-current": name === current ? "page" : null, "data-focus": label },
      label,
    ),
  );
  return [el("nav.pages", { "aria-label": "Pages" }, links), SERVER.read_only && el("span.tag", "read-only")];
}

/** @param {Row} row */
async function loadCase(row) {
  const answer = await ask("case", { run: row.run_id, base: host.scope.base, case: row.id });
  if (state.wantedRow !== row) return answer.page;
  bundles.clear();
  return unpack(answer);
}

/**
 * The overview comes without cells, which take reading the cases.
 * @param {Row[]} rows
 * @param {Element} node
 * @param {(row: Row) => void} redraw
 */
function completeRows(rows, node, redraw) {
  const brief = rows.filter((row) => !row.cells);
  for (let first = 0; first < brief.length; first += ROWS_A_CALL) {
    const some = brief.slice(first, first + ROWS_A_CALL);
    askFor(
      node,
      "rows",
      { run: host.scope.run },
      some.map(({ id }) => id),
    ).then((answer) => {
      for (const row of some)
        redraw(
          Object.assign(
            row,
            answer.rows.find(({ id }) => id === row.id),
          ),
        );
    }, alarm);
  }
}

/** Large runs take seconds to compare. Their overview is then shown first, and drawn again. */
function addChanges() {
  const { overview } = state;
  const compared = ask("comparison", host.scope).then((changes) => {
    if (!overview || state.overview !== overview) return;
    const drawn = state.home?.isConnected && !state.wantedRow;
    [overview.changes, state.home] = [changes, undefined];
    state.grid?.useChanges();
    if (drawn) routeRun();
  }, alarm);
  return Promise.race([compared, new Promise((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS))]);
}

/** @param {string | undefined} page @param {string} title @param {HTMLElement} node */
function showPage(page, title, node) {
  [host.scope, loaded] = [{ page }, undefined];
  useOverview();
  showBar(title);
  const staying = main.firstElementChild?.className === node.className;
  replace(main, node);
  if (!staying) scrollTo(0, 0);
  if (node.dataset.tab) replaceAddress({ tab: node.dataset.tab });
  all(node, ".last")[0]?.focus();
}

async function routeApp() {
  const link = currentLink();
  const visit = ++visits;
  const [named, run, base] = ["page", "run", "base"].map((name) => link.get(name) ?? undefined);
  const page = named && Object.hasOwn(PAGES, named) ? named : run ? undefined : "runs";
  const inCase = link.has("case");
  const queued = page === "queue" && inCase;
  if (page !== "queue") work.groups = undefined;
  try {
    if (page && !queued) {
      const node = await whileBusy(PAGES[page][1](link));
      if (visit === visits && node) showPage(page, PAGES[page][0], node);
      return;
    }
    const [wanted, readAt] = [queued ? "queue" : `${run} ${base}`, work.changes];
    if (loaded?.wanted !== wanted || (loaded.readAt !== readAt && !inCase)) {
      const data = await whileBusy(
        queued ? loadQueue().then(queueAsOverview) : listRuns().then(() => ask("overview", { run })),
      );
      if (visit !== visits) return;
      if (loaded?.wanted !== wanted) {
        useOverview();
        scrollTo(0, 0);
      }
      [host.scope, loaded] = [queued ? { page } : { run, base }, { wanted, readAt }];
      useOverview({ ...data, changes: state.overview?.changes });
    }
    if (base && !inCase && !loaded.compared) {
      loaded.compared = true;
      await whileBusy(addChanges());
      if (visit !== visits) return;
    }
    await routeRun();
    workOffBacklog();
  } catch (error) {
    if (visit === visits) showPage(page, "Error", el("p.notice", { role: "alert" }, prose(messageOf(error))));
  }
}

/**
 * A list is drawn again when the store has changed. An open case or dialog stays as the reviewer saw it.
 * @param {string} [known]
 */
async function watchStore(known) {
  const idle = () =>
    !document.hidden && !state.wantedRow && !document.querySelector("dialog[open]") && main.ariaBusy !== "true";
  const now = idle() ? await ask("state").catch(() => known) : known;
  const changed = now !== known && idle();
  if (changed) {
    work.changes++;
    await routeApp();
  }
  setTimeout(watchStore, WATCHING_MILLISECONDS, changed ? now : known);
}

/** @type {Partial<Host>} */
const additions = {
  keys: [...TRIAL_KEYS, ...(SERVER.read_only ? [] : WRITING_KEYS)],
  step: stepTile,
  navigation,
  runTools,
  gridTools,
  caseTools: (view) => new CaseTools(view),
  thumbnail: servedThumbnail,
  loadCase,
  completeRows,
};
Object.assign(host, additions);
ask("state")
  .catch(() => undefined)
  .then((known) => {
    start(routeApp);
    setTimeout(watchStore, WATCHING_MILLISECONDS, known);
  });

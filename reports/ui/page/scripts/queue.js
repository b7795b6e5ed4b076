// The review queue: cases in groups with one cause, and the log of decisions.

import { DECIDED } from "../../../html/page/scripts/details.js";
import { all, el, focused, replace } from "../../../html/page/scripts/dom.js";
import { addressOf, main, state } from "../../../html/page/scripts/session.js";
import { chip, findingList, prose, table } from "../../../html/page/scripts/widgets.js";
import { counted, day, figure, whole } from "../../../html/page/scripts/wording.js";
import { ACTIONS, actionButton, decideOn } from "./deciding.js";
import { listed, releaseOf, runLink, runName } from "./listing.js";
import { growing, moment, pageHeading, tabs } from "./parts.js";
import { ask, SERVER, servedThumbnail } from "./server.js";
import { keyOf, loadQueue, work } from "./waiting.js";

/** @import { Row } from "../../../html/page/scripts/types.js" */
/** @import { Entry, Group } from "./answers.js" */
/** @import { Action } from "./deciding.js" */

const TILES_AT_ONCE = 18;
const GROUPS_AT_ONCE = 12;
/** @type {Record<string, { status: Data.Status, label: string, actions: Action[], nothing: string }>} */
const TABS = {
  waiting: {
    status: "REVIEW",
    label: "To review",
    actions: ["approve", "reject"],
    nothing: "Nothing waits for review.",
  },
  failing: { status: "FAIL", label: "Failing", actions: ["waive"], nothing: "No case of the latest release fails." },
  errors: { status: "ERROR", label: "Errors", actions: [], nothing: "Every case of the latest release was evaluated." },
};
/** @type {WeakMap<Element, (action: Action) => unknown>} */
const deciders = new WeakMap();
/** @type {WeakMap<object, number>} How much of each list a person has asked to see. */
const extents = new WeakMap();

/** @param {number} direction */
export function stepTile(direction) {
  const tiles = all(main, ".tile");
  const current = tiles.findIndex((tile) => tile.contains(focused()));
  tiles[current < 0 ? 0 : current + direction]?.querySelector("a")?.focus();
}

/** @param {Action} action */
export function decideOnTile(action) {
  const tile = focused().closest(".tile");
  if (tile) deciders.get(tile)?.(action);
}

/** @param {Group} group @param {Action[]} actions @param {() => void} onDecided @param {Row} [last] */
function queueGroup(group, actions, onDecided, last) {
  const { run_id: run, cause, status, entries } = group;
  const [buttons, tiles] = [el("div.filters"), el("div.tiles")];
  /** @type {Map<Entry, HTMLElement>} */
  const verdicts = new Map();
  const redraw = () => {
    const open = entries.filter((entry) => !entry.done);
    const ticked = open.filter((entry) => entry.ticked);
    const some = ticked.length > 0 ? ticked : open;
    const suffix =
      ticked.length > 0 ? ` ${whole(some.length)} ticked` : some.length > 1 ? ` all ${whole(some.length)}` : " it";
    replace(
      buttons,
      open.length > 0
        ? actions.map((action) => actionButton(action, () => decide(some, action), suffix))
        : el("span.quiet", "All decided"),
    );
    for (const [entry, node] of verdicts) {
      const severity = entry.severity !== undefined && `severity ${figure(entry.severity, 2)}`;
      replace(node, chip(entry.status), entry.done ?? severity, entry.several && ` request ${entry.request}`);
      node.closest(".tile")?.classList.toggle("done", Boolean(entry.done));
    }
    extents.set(group, tiles.childElementCount);
  };
  /** @param {Entry[]} some @param {Action} action */
  const decide = async (some, action) => {
    await decideOn(some, action);
    redraw();
    if (focused() === document.body) tiles.querySelector("a")?.focus({ preventScroll: true });
    onDecided();
  };
  /** @param {Entry} entry */
  const tile = (entry) => {
    const { id, reason } = entry;
    const verdict = el("span.quiet.rule");
    verdicts.set(entry, verdict);
    const tick = el("input", {
      type: "checkbox",
      "aria-label": `Tick ${id}`,
      "data-focus": `tick ${keyOf(entry)}`,
      checked: entry.ticked ? "" : null,
      onchange: ({ currentTarget }) => {
        entry.ticked = currentTarget.checked;
        redraw();
      },
    });
    const node = el(
      "div.tile",
      { title: reason },
      el(
        Object.is(entry, last) ? "a.last" : "a",
        { href: addressOf({ page: "queue", ...entry.link, case: id }, {}), "data-focus": keyOf(entry) },
        servedThumbnail(entry),
        el("b.cut", id),
        verdict,
      ),
      !SERVER.read_only && actions.length > 0 && entries.length > 1 && tick,
    );
    deciders.set(
      node,
      (action) => (entry.done ? action === "withdraw" : actions.includes(action)) && decide([entry], action),
    );
    return node;
  };
  const more = growing(tiles, entries, TILES_AT_ONCE, tile, Math.max(extents.get(group) ?? 0, TILES_AT_ONCE));
  more.addEventListener("click", redraw);
  redraw();
  return el(
    "section.card.bunch",
    { "aria-label": cause, style: { "--tiles": entries.length } },
    el(
      "div.heading",
      el(`b.count.${status}`, whole(entries.length)),
      el(
        "div.text",
        el("h2", cause, " ", runLink(releaseOf(run), {}, runName(run))),
        el(
          "span.quiet.cut",
          { title: entries[0].reason },
          entries.length > 1 && `${entries[0].id}: `,
          prose(entries[0].reason),
        ),
      ),
      buttons,
    ),
    tiles,
    more,
  );
}

async function decisionTable() {
  const { decisions, count } = await ask("log");
  const replaced = new Set(decisions.flatMap(({ replaces }) => replaces));
  /** @param {Data.Decision} made */
  const row = ({ id, decided, case: name, run_id: run, decision, expires, reviewer, note }) => [
    runLink(run, { case: name }, name),
    [
      chip(DECIDED[decision][0], DECIDED[decision][1]),
      el("span.quiet", expires && ` until ${day(expires)}`, replaced.has(id) && " (replaced)"),
    ],
    reviewer,
    el("q", note),
    el("span.quiet", runName(run), !listed(run) && " (removed)"),
    el("span.quiet", moment(decided)),
  ];
  if (count === 0) return el("p.nothing.card", "No decisions are recorded.");
  return el(
    "section.card.log",
    table(["Case", "Decision", "By", "Note", "Seen in", "When"], decisions.map(row)),
    count > decisions.length &&
      el("p.quiet", prose(`The latest of ${whole(count)}. \`pixelfence review log\` has all.`)),
  );
}

/** @param {Action[]} actions */
function keyHints(actions) {
  return el(
    "span.quiet.keys",
    el("kbd", "j"),
    el("kbd", "k"),
    "move ",
    actions.map((action) => [el("kbd", ACTIONS[action].key), `${action}s `]),
    "(with Shift, the group)",
  );
}

/** @param {URLSearchParams} link */
export async function queuePage(link) {
  const groups = await loadQueue();
  /** @param {string} tab */
  const of = (tab) => groups.filter(({ status }) => status === TABS[tab]?.status);
  /** @param {string} tab */
  const left = (tab) =>
    of(tab)
      .flatMap(({ entries }) => entries)
      .filter((entry) => !entry.done).length;
  const [names, last] = [Object.keys(TABS), state.wantedRow];
  const tab =
    link.get("tab") ??
    names.find((name) => of(name).some(({ entries }) => entries.some((entry) => Object.is(entry, last)))) ??
    names.find((name) => of(name).length > 0) ??
    names[0];
  const { actions = [], nothing = "" } = Object.hasOwn(TABS, tab) ? TABS[tab] : {};
  const [bar, elsewhere, list] = [el("div.filters"), el("div.elsewhere"), el("div.bunches")];
  const count = () => {
    const shown = names.filter((name) => name !== "errors" || name === tab || left(name) > 0);
    replace(
      bar,
      tabs("queue", tab, [
        ...shown.map((name) => [name, `${TABS[name].label} ${whole(left(name))}`]),
        ["log", "Decided"],
      ]),
      el("span.spacer"),
      actions.length > 0 && !SERVER.read_only && keyHints(actions),
    );
  };
  count();
  const broken = tab !== "errors" && left("errors") > 0 && `${counted(left("errors"), "case")} could not be evaluated`;
  replace(
    elsewhere,
    broken && el("p.rule", chip("ERROR"), el("a", { href: addressOf({ page: "queue", tab: "errors" }, {}) }, broken)),
    findingList(work.findings),
  );
  const content = !nothing
    ? await decisionTable()
    : of(tab).length > 0
      ? [
          list,
          growing(
            list,
            of(tab),
            GROUPS_AT_ONCE,
            (group) => queueGroup(group, actions, count, last),
            Math.max(GROUPS_AT_ONCE, all(main, ".bunch").length),
          ),
        ]
      : el("p.nothing.card", nothing);
  return el("div.page.queue", { "data-tab": tab }, pageHeading("Review"), bar, elsewhere, content);
}

// The review queue: cases in groups with one cause, and the log of decisions.

const TILES_AT_ONCE = 18;
const GROUPS_AT_ONCE = 12;
let queue; // kept while a person works through it, so that nothing moves under them
let lastQueued;

function forgetQueue() {
  queue = lastQueued = undefined;
}

async function loadQueue() {
  if (!queue) [{ groups: queue }] = await Promise.all([ask("queue"), listRuns()]);
  return queue;
}

/** So that a case steps to its neighbours in the queue. */
async function queueAsOverview(run) {
  const groups = (await loadQueue()).filter((group) => group.run_id === run);
  const entries = groups.sort((first, second) => first.failing - second.failing).flatMap((group) => group.entries);
  const rows = [...groupBy(entries, ({ id }) => id).values()].map(([entry]) => entry);
  return { kind: "run", wayBack: "Back to the queue", rows, boundaries: [], findings: [] };
}

function markDecided(run, targets, rows, action) {
  const requests = groupBy(targets, ({ id }) => id);
  for (const entry of (queue ?? []).flatMap((group) => (group.run_id === run ? group.entries : []))) {
    const same = ({ request }) => !request || !entry.request || request === entry.request;
    if (rows.has(entry.id) && requests.get(entry.id).some(same))
      Object.assign(entry, { status: rows.get(entry.id).status, done: DECIDED[action][1].toLowerCase() });
  }
}

function stepTile(direction) {
  const links = [...document.querySelectorAll(".tile a")];
  const current = links.indexOf(document.activeElement.closest(".tile")?.querySelector("a"));
  links[current < 0 ? 0 : current + direction]?.focus();
}

function queueGroup({ run_id: run, cause, failing, entries }, onDecided) {
  const actions = failing ? ["waive"] : ["approve", "reject"];
  const [buttons, tiles, verdicts] = [el("div.filters"), el("div.tiles"), new Map()];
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
        : el("span.quiet", null, "All decided"),
    );
    for (const [entry, node] of verdicts) {
      replace(node, chip(entry.status), entry.done, entry.request && ` request ${entry.request}`);
      node.closest(".tile").classList.toggle("done", Boolean(entry.done));
    }
  };
  const decide = async (some, action) => {
    markDecided(run, some, await decideOn(run, some, action), action);
    redraw();
    if (document.activeElement === document.body) tiles.querySelector("a").focus({ preventScroll: true });
    onDecided();
  };
  const tile = (entry) => {
    const { id, reason } = entry;
    verdicts.set(entry, el("span.quiet.rule"));
    const tick = { type: "checkbox", "aria-label": `Tick ${id}`, checked: entry.ticked ? "" : null };
    const node = el(
      "div.tile",
      { title: reason },
      el(
        "a",
        { href: addressOf({ page: "queue", run, case: id }, {}), "data-entry": `${run} ${id}` },
        servedThumbnail(run, id),
        el("b.cut", null, id),
        verdicts.get(entry),
      ),
      !SERVER.read_only &&
        entries.length > 1 &&
        el("input", { ...tick, onchange: ({ target }) => ((entry.ticked = target.checked), redraw()) }),
    );
    return Object.assign(node, { decide: (action) => actions.includes(action) && decide([entry], action) });
  };
  const more = growing(tiles, entries, TILES_AT_ONCE, tile);
  more.addEventListener("click", redraw);
  redraw();
  return el(
    "section.card.bunch",
    { "aria-label": cause, style: { "--tiles": entries.length } },
    el(
      "div.heading",
      null,
      el(`b.count.${failing ? "FAIL" : "REVIEW"}`, null, whole(entries.length)),
      el(
        "div.text",
        null,
        el("h2", null, cause, " ", el("a.quiet", { href: addressOf({ run }, {}) }, runName(run))),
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
  const { decisions, count } = await ask("decisions");
  const row = ({ decided, case: id, run_id: run, decision, expires, reviewer, note }) => [
    el("a", { href: addressOf({ run, case: id }, {}) }, id),
    [chip(DECIDED[decision][0], DECIDED[decision][1]), expires && el("span.quiet", null, ` until ${day(expires)}`)],
    reviewer,
    el("q", null, note),
    el("span.quiet", null, runName(run)),
    el("span.quiet", null, moment(decided)),
  ];
  if (count === 0) return el("p.nothing.card", null, "No decisions are recorded.");
  return el(
    "section.card.log",
    null,
    table(["Case", "Decision", "By", "Note", "Seen in", "When"], decisions.map(row)),
    count > decisions.length &&
      el("p.quiet", null, prose(`The latest of ${whole(count)}. \`pixelfence review log\` has all.`)),
  );
}

async function queuePage(link) {
  const groups = await loadQueue();
  const of = (failing) => groups.filter((group) => group.failing === failing);
  const left = (failing) =>
    whole(
      of(failing)
        .flatMap((group) => group.entries)
        .filter((entry) => !entry.done).length,
    );
  if (link.has("run") && wantedRow) lastQueued = [host.scope.run, wantedRow];
  const from = lastQueued && groups.find((group) => group.entries.includes(lastQueued[1]));
  const tab =
    link.get("tab") ?? ((from?.failing ?? (of(false).length === 0 && groups.length > 0)) ? "failing" : "waiting");
  const bar = el("div.filters");
  const count = () =>
    replace(
      bar,
      tabs("queue", tab, [
        ["waiting", `To review ${left(false)}`],
        ["failing", `Failing ${left(true)}`],
        ["log", "Decided"],
      ]),
      el("span.spacer"),
      tab !== "log" &&
        !SERVER.read_only &&
        el(
          "span.quiet.keys",
          null,
          el("kbd", null, "j"),
          el("kbd", null, "k"),
          "move ",
          tab === "failing"
            ? [el("kbd", null, "w"), "waives"]
            : [el("kbd", null, "y"), "approves ", el("kbd", null, "x"), "rejects"],
          "; with Shift, the group",
        ),
    );
  count();
  const [shown, list] = [of(tab === "failing"), el("div.bunches")];
  const nothing = tab === "failing" ? "No failure blocks the latest release." : "Nothing waits for review.";
  const content =
    tab === "log"
      ? await decisionTable()
      : shown.length > 0
        ? [list, growing(list, shown, GROUPS_AT_ONCE, (group) => queueGroup(group, count))]
        : el("p.nothing.card", null, nothing);
  const node = el("div.page.queue", null, pageHeading("Review"), bar, content);
  const isLast = ({ dataset }) => dataset.entry === `${lastQueued[0]} ${lastQueued[1].id}`;
  node.onShown = () => lastQueued && [...node.querySelectorAll(".tile a")].find(isLast)?.focus();
  return node;
}

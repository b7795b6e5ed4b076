// Approve, reject or waive: the buttons, the keys, the dialog, and the verdict that follows.

const ACTIONS = {
  approve: { label: "Approve", key: "y", effect: "It holds for these pixels under this contract, in later runs too." },
  reject: { label: "Reject", key: "x", effect: "These pixels fail, in this run and in later ones." },
  waive: {
    label: "Waive",
    key: "w",
    effect: "A waived case stays a FAIL, but blocks nothing until it gets worse or the waiver expires.",
  },
};
const WAIVER_DAYS = 14;
const NAMED_CASES = 6;
const TOAST_MILLISECONDS = 7000;
const lastNotes = {};

/** A key presses the nearest such button: the open case's, or that of the tile or the group that has the focus. */
const DECISION_KEYS = [
  [["y", "x", "w"], "Approve, reject or waive this case", (index) => pressAction(index, false)],
  [["Y", "X", "W"], "In the queue: the same for its whole group", (index) => pressAction(index, true)],
];

function pressAction(index, forGroup) {
  const action = Object.keys(ACTIONS)[index];
  const tile = document.activeElement.closest(".tile");
  if (tile && !forGroup) return tile.decide(action);
  const within = forGroup ? document.activeElement.closest(".bunch") : openCase?.node;
  within?.querySelector(`[data-action=${action}]`)?.click();
}

function actionButton(action, onclick, suffix = "") {
  const { label, key } = ACTIONS[action];
  const attributes = { onclick, "data-action": action, title: suffix ? null : `Key ${key}` };
  return !SERVER.read_only && el(`button.action.${DECIDED[action][0]}`, attributes, label + suffix);
}

function toast(...children) {
  document.querySelector(".toast")?.remove();
  const node = el("p.toast", null, children);
  document.body.append(node);
  announce(node.innerText);
  setTimeout(() => node.remove(), TOAST_MILLISECONDS);
}

/** Kept in this browser alone. Some browsers refuse storage, and then the name is asked for each time. */
function reviewerName(name) {
  try {
    return name ? localStorage.setItem("reviewer", name) : localStorage.getItem("reviewer");
  } catch {
    return undefined;
  }
}

/** `targets` have an `id`, and a `request` where that is needed. Resolves to the cases' new rows, by id. */
function decideOn(run, targets, action) {
  const { label, effect } = ACTIONS[action];
  const inDays = (days) => day(new Date(Date.now() + days * 864e5).toISOString());
  const field = (name, text, attributes) =>
    el("label.field", null, text, el("input", { name, required: "", autocomplete: "off", ...attributes }));
  const ids = targets.map(({ id, request }) => (request ? `${id} (request ${request})` : id));
  const [complaint, send] = [
    el("p.complaint", { role: "alert" }),
    el(`button.action.${DECIDED[action][0]}`, null, label),
  ];
  const form = el(
    "form",
    null,
    el(
      "p.names",
      null,
      ids.slice(0, NAMED_CASES).join(", "),
      ids[NAMED_CASES] && ` and ${whole(ids.length - NAMED_CASES)} more`,
    ),
    field("reviewer", "Your name", { value: reviewerName() }),
    field("note", action === "waive" ? "Why it may fail for now" : "What you saw", { value: lastNotes[action] }),
    action === "waive" && field("expires", "Last day", { type: "date", min: inDays(0), value: inDays(WAIVER_DAYS) }),
    el("p.quiet", null, `${effect} The record is kept for good.`),
    complaint,
    send,
  );
  const dialog = openDialog(`${label} ${counted(targets.length, "case")} of ${runName(run)}`, form);
  const first = form.elements[form.elements.reviewer.value ? "note" : "reviewer"];
  (first.focus(), first.select());
  const rows = new Map();
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const said = Object.fromEntries(new FormData(form));
    send.disabled = true;
    try {
      let answer;
      for (const [request, some] of groupBy(targets, (target) => target.request)) {
        answer = await ask("decisions", { run }, { ...said, action, request, cases: some.map(({ id }) => id) });
        answer.rows.forEach((row) => rows.set(row.id, row));
        targets = targets.filter((target) => !some.includes(target)); // so that no retry records them twice
      }
      reviewerName(said.reviewer);
      lastNotes[action] = said.note;
      const [status] = STATUSES.filter((one) => [...rows.values()].some((row) => row.status === one));
      const done = `${DECIDED[action][1]}: ${rows.size > 1 ? counted(rows.size, "case") : [...rows.keys()][0]} `;
      toast(done, chip(status), el("span.whole", null, "The run: ", chip(answer.run.status)));
      dialog.close();
    } catch (error) {
      replace(complaint, prose(error.message));
      send.disabled = false;
    }
    if (!dialog.open) form.dispatchEvent(new Event("settled"));
  });
  return new Promise((resolve) => {
    form.addEventListener("settled", () => resolve(rows));
    dialog.addEventListener("close", () => send.disabled || resolve(rows));
  });
}

/** Under a filter, the cases that are left can be decided together. */
function gridTools({ rows, filters }) {
  if (SERVER.read_only || !Object.values(filters).some(Boolean)) return undefined;
  const waiting = rows.filter((row) => row.status === "REVIEW");
  const failing = rows.filter((row) => row.status === "FAIL" && !row.decided);
  const button = (action, some) => {
    const decide = async () => {
      if ((await decideOn(host.scope.run, some, action)).size === 0 || !loaded) return;
      loaded.stale = true;
      routeApp();
    };
    return some.length > 0 && actionButton(action, decide, ` ${counted(some.length, "case")}`);
  };
  return [button("approve", waiting), button("reject", waiting), button("waive", failing)];
}

/** What the app adds to a case. */
class CaseTools {
  constructor(view) {
    Object.assign(this, { view, run: host.scope.run, row: wantedRow, trial: new Trial(view) });
  }

  /** Drift is found between releases, so only the queue or a comparison knows of it. */
  get drifts() {
    const change = overview.changes?.cases.find(({ id, change }) => id === this.row.id && change === "drifting");
    const found = change ? [{ code: "REGRESSION", gate: "review", message: change.detail }] : (this.row.drifts ?? []);
    return this.attempt?.review ? [] : found;
  }

  get attempt() {
    return this.view.stored.case.attempts[this.view.chosen.attempt];
  }

  notes() {
    return this.trial.note() || findingList(this.drifts);
  }

  buttons() {
    const { offers, case: stored } = this.view.stored;
    const own = offers.filter(({ request }) => request === undefined || request === this.attempt?.request);
    if (this.drifts.length > 0 && stored.status === "PASS") own.unshift({ ...own[0], action: "approve" });
    const suite = listedRuns.find((one) => one.run_id === this.run)?.suite;
    const button = ({ action, request }) => actionButton(action, () => this.decide(action, request));
    return [
      this.view.page === this.view.stored && own.map(button),
      el("a.button", { href: addressOf({ page: "history", suite, case: stored.id }, {}) }, "History"),
    ];
  }

  async decide(action, request) {
    const { view, run, row } = this;
    const rows = await decideOn(run, [{ id: row.id, request }], action);
    if (rows.size === 0) return;
    markDecided(run, [{ id: row.id, request }], rows, action);
    if (loaded) loaded.stale = true;
    const { page } = await ask("case", { run, case: row.id, pictures: false }).catch(
      (error) => (toast(error.message), {}),
    );
    if (!page || openCase !== view) return;
    view.stored = { ...view.stored, ...page, exhibits: view.stored.exhibits };
    view.show(view.stored);
    main.focus({ preventScroll: true });
    showBar(`${page.case.status} · ${row.id}`, row);
  }
}

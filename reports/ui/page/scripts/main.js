// The start of the review app, in place of the report's: its pages, and what it adds to the report's views.

const PAGES = {
  runs: ["Runs", runsPage],
  history: ["History", historyPage],
  compare: ["Compare", comparePage],
  queue: ["Review", queuePage],
};
const ROWS_A_CALL = 25; // a screenful
const PATIENCE_MILLISECONDS = 1000;
let listedRuns = [];
let loaded; // which overview is in use
let visits = 0;

const host = {
  scope: {},
  keys: [...(SERVER.read_only ? [] : DECISION_KEYS), ...TRIAL_KEYS],
  step: stepTile,
  navigation,
  runTools,
  gridTools,
  caseTools: (view) => new CaseTools(view),
  thumbnail: (row) => servedThumbnail(host.scope.run, row.id),

  async loadCase(row) {
    const answer = await ask("case", { run: host.scope.run, base: host.scope.base, case: row.id });
    return wantedRow === row ? unpack(answer) : undefined;
  },

  /** The overview comes without cells, which take reading the cases. */
  completeRows(rows, nodes, redraw) {
    const brief = rows.filter((row) => !row.cells);
    for (let first = 0; first < brief.length; first += ROWS_A_CALL) {
      const some = new Map(brief.slice(first, first + ROWS_A_CALL).map((row) => [row.id, row]));
      askFor(nodes[0], "rows", { run: host.scope.run }, [...some.keys()]).then(
        (answer) => answer.rows.forEach((row) => redraw(Object.assign(some.get(row.id), row))),
        (error) => toast(error.message),
      );
    }
  },
};

function navigation() {
  const { page, base } = host.scope;
  const current = page ?? (base ? "compare" : "runs");
  const link = ([name, [label]]) =>
    el("a", { href: addressOf({ page: name }, {}), "aria-current": name === current ? "page" : null }, label);
  return [
    el("nav.pages", { "aria-label": "Pages" }, Object.entries(PAGES).map(link)),
    SERVER.read_only && el("span.tag", null, "read-only"),
  ];
}

function runName(id) {
  const run = listedRuns.find((one) => one.run_id === id);
  return run ? `${run.suite} ${run.release ?? id}` : id;
}

async function listRuns() {
  ({ runs: listedRuns } = await ask("runs"));
}

async function loadOverview(run) {
  const [data] = await Promise.all([
    ask("overview", { run }),
    listedRuns.some((one) => one.run_id === run) || listRuns(),
  ]);
  return data;
}

/** Large runs take seconds to compare. Their overview is then shown first, and drawn again. */
function addChanges() {
  const data = overview;
  loaded.compared = true;
  const show = (changes) => {
    if (overview !== data) return;
    const drawn = home?.isConnected && !wantedRow;
    [overview.changes, home] = [changes, undefined];
    grid.useChanges();
    if (drawn) routeRun();
  };
  const compared = ask("comparison", host.scope).then(show, (error) => toast(error.message));
  return Promise.race([compared, new Promise((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS))]);
}

async function routeApp() {
  const link = currentLink();
  const visit = ++visits;
  const [run, base, inCase] = [link.get("run"), link.get("base"), link.has("case")];
  const page = Object.hasOwn(PAGES, link.get("page")) ? link.get("page") : run ? undefined : "runs";
  const queued = page === "queue" && run && inCase;
  if (page !== "queue" || !run) forgetQueue(); // only a case of the queue, and the way back from it, name a run
  try {
    if (page && !queued) {
      const node = await whileBusy(PAGES[page][1](link));
      if (visit !== visits || !node) return;
      [host.scope, loaded] = [{ page }, undefined];
      useOverview(undefined);
      showBar(PAGES[page][0]);
      const staying = main.firstElementChild?.className === node.className;
      replace(main, node);
      if (!staying) scrollTo(0, 0);
      return node.onShown?.();
    }
    const wanted = JSON.stringify([page, run, base]);
    if (loaded?.wanted !== wanted || (loaded.stale && !inCase)) {
      const data = await whileBusy(queued ? queueAsOverview(run) : loadOverview(run));
      if (visit !== visits) return;
      if (loaded?.wanted !== wanted) (useOverview(undefined), scrollTo(0, 0));
      [host.scope, loaded] = [{ page, run, base }, { wanted }];
      useOverview({ ...data, changes: overview?.changes });
    }
    if (base && !inCase && !loaded.compared) {
      await whileBusy(addChanges());
      if (visit !== visits) return;
    }
    await routeRun();
    workOffBacklog();
  } catch (error) {
    if (visit !== visits) return;
    [host.scope, loaded] = [{ page }, undefined];
    useOverview(undefined);
    showBar("Error");
    replace(main, el("p.notice", { role: "alert" }, prose(error.message)));
  }
}

start(routeApp);

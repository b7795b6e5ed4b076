// Addresses, and the way between a run's overview and its cases. Everything after the # is a link to what is on screen.

const main = document.getElementById("page");
let route;
let routed; // an address that was followed without waiting for its event
let overview;
let grid;
let home;
let openCase;
let wantedRow;
let homeScroll = 0;

function start(router) {
  route = router;
  history.scrollRestoration = "manual";
  addEventListener("hashchange", ({ newURL }) => (newURL === routed ? (routed = undefined) : route()));
  addEventListener("keydown", onKey);
  route();
}

/** Without one, no run is on screen. */
function useOverview(data) {
  closeCase();
  [overview, home] = [data, undefined];
  grid = data?.kind === "run" ? new Grid() : undefined;
  if (!data) wantedRow = undefined;
}

function closeCase() {
  openCase?.viewer.stage.close();
  openCase = undefined;
}

function currentLink() {
  return new URLSearchParams(location.hash.slice(1));
}

function addressOf(values, scope = host.scope) {
  return `#${new URLSearchParams(Object.entries({ ...scope, ...values }).filter(([, value]) => value))}`;
}

function replaceAddress(values) {
  try {
    history.replaceState(null, "", addressOf(values));
  } catch {
    // Browsers refuse this in a sandboxed frame, and when it is done very often. The page works without.
  }
}

function backToOverview() {
  if (!grid || !wantedRow) return;
  const from = location.href;
  location.hash = addressOf({ ...grid.filters, all: "cases" });
  routed = location.href === from ? undefined : location.href;
  route();
}

function neighbors(id) {
  const rows = grid?.rows.some((row) => row.id === id) ? grid.rows : overview.rows;
  return [rows, rows.findIndex((row) => row.id === id)];
}

function stepCase(id, direction) {
  const [rows, index] = neighbors(id);
  const { wanted: view, against } = openCase.viewer;
  if (rows[index + direction]) location.hash = addressOf({ case: rows[index + direction].id, view, against });
}

function caseStepper(id) {
  const [rows, index] = neighbors(id);
  // At either end it is not `disabled`, which would drop the focus.
  const button = (name, label, direction) =>
    Object.assign(
      iconButton(name, label, () => stepCase(id, direction)),
      { ariaDisabled: !rows[index + direction] },
    );
  const position = el("span.quiet", null, `${whole(index + 1)} of ${whole(rows.length)}`);
  return (
    rows.length > 1 &&
    el(
      "nav.stepping",
      { "aria-label": "Cases" },
      button("left", "Previous case", -1),
      position,
      button("right", "Next case", 1),
    )
  );
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

function showBar(title, row) {
  const logo = svg(
    "svg",
    { viewBox: "0 0 16 16", class: "logo", "aria-hidden": true },
    svg("path", { d: "M2 2h8v8H2z" }),
    svg("rect", { x: 11, y: 11, width: 5, height: 5 }),
  );
  const back = (event) => (event.preventDefault(), backToOverview());
  replace(
    document.getElementById("bar"),
    el("span.brand", null, logo, el("span", null, "pixelfence")),
    host.navigation?.(),
    overview && !grid && el("span.quiet", null, overview.kind),
    grid &&
      row &&
      el(
        "a.rule.back",
        { href: addressOf({ all: "cases" }), onclick: back },
        icon("left"),
        el("span.cut", null, overview.wayBack ?? `All cases of ${overview.title}`),
      ),
    el("span.spacer"),
    el("button.keys", { onclick: showKeys }, "Keys"),
    iconButton("theme", "Light or dark", switchTheme),
  );
  document.title = `${title} · pixelfence`;
}

function showOverview(link, from) {
  home ??= overviewPage(grid);
  const filters = Object.fromEntries(FILTERS.map((name) => [name, link.get(name) ?? ""]));
  const unchanged = grid.body.childElementCount > 0 && FILTERS.every((name) => filters[name] === grid.filters[name]);
  const unknown = link.has("case") && el("p.notice", null, `This run has no case ${link.get("case")}.`);
  if (unknown || main.firstChild !== home) replace(main, unknown, home);
  if (!unchanged) grid.filter(filters);
  if (!from) return;
  scrollTo(0, homeScroll);
  grid.focus(grid.rows.findIndex(({ id }) => id === from.id));
}

async function routeRun() {
  const link = currentLink();
  // A run of one case, such as a bisect, opens on it.
  const only =
    !grid || (overview.rows.length === 1 && !overview.changes && overview.findings.length === 0 && !location.hash);
  const [from, row] = [wantedRow, only ? overview.rows[0] : overview.rows.find(({ id }) => id === link.get("case"))];
  if (home?.isConnected) homeScroll = scrollY;
  wantedRow = row;
  closeCase();
  showBar(`${(row ?? overview).status} · ${row?.id ?? overview.title}`, row);
  if (!row) return showOverview(link, from);
  let page;
  try {
    page = await whileBusy(host.loadCase(row));
  } catch (error) {
    if (wantedRow !== row) return;
    return replace(
      main,
      el("header.heading", null, chip(row.status), el("h1", null, row.id)),
      el("p", null, row.reason),
      el("p.notice", null, error.message),
    );
  }
  if (wantedRow !== row) return;
  closeCase();
  openCase = new CaseView(page, link);
  const stepping = document.activeElement.closest(".heading .stepping");
  replace(main, openCase.node);
  if (!stepping) main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

let awaited = 0;

async function whileBusy(promise) {
  main.ariaBusy = ++awaited > 0;
  try {
    return await promise;
  } finally {
    main.ariaBusy = --awaited > 0;
  }
}

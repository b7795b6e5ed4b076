// Addresses, and the start. Everything after the # is a link to what is on screen.

const overview = JSON.parse(document.getElementById("overview").textContent);
const grid = overview.kind === "run" ? new Grid() : undefined;
const home = grid && overviewPage(grid);
const main = document.getElementById("page");
let openCase;
let wantedRow;
let homeScroll = 0;

function addressOf(values) {
  return `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
}

function replaceAddress(values) {
  try {
    history.replaceState(null, "", addressOf(values));
  } catch {
    // Browsers refuse this in a sandboxed frame, and when it is done very often. The page works without.
  }
}

function backToOverview() {
  if (!wantedRow) return;
  location.hash = addressOf({ ...grid.filters, all: "cases" });
  route();
}

function neighbors(id) {
  const rows = grid?.rows.some((row) => row.id === id) ? grid.rows : overview.rows;
  return [rows, rows.findIndex((row) => row.id === id)];
}

function stepCase(id, direction) {
  const [rows, index] = neighbors(id);
  if (rows[index + direction]) location.hash = addressOf({ case: rows[index + direction].id, view: openCase.mode });
}

function caseStepper(id) {
  const [rows, index] = neighbors(id);
  const button = (name, label, direction) =>
    Object.assign(
      iconButton(name, label, () => stepCase(id, direction)),
      { disabled: !rows[index + direction] },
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

function showBar(row) {
  const logo = svg(
    "svg",
    { viewBox: "0 0 16 16", class: "logo", "aria-hidden": true },
    svg("path", { d: "M2 2h8v8H2z" }),
    svg("rect", { x: 11, y: 11, width: 5, height: 5 }),
  );
  const back = (event) => (event.preventDefault(), backToOverview());
  replace(
    document.getElementById("bar"),
    el("span.brand", null, logo, "pixelfence"),
    !grid && el("span.quiet", null, overview.kind),
    grid &&
      row &&
      el(
        "a.rule",
        { href: addressOf({ all: "cases" }), onclick: back },
        icon("left"),
        el("span.cut", null, `All cases of ${overview.title}`),
      ),
    el("span.spacer"),
    el("button.keys", { onclick: showKeys }, "Keys"),
    iconButton("theme", "Light or dark", switchTheme),
  );
  document.title = `${(row ?? overview).status} · ${row?.id ?? overview.title} · pixelfence`;
}

function showOverview(link, from) {
  const filters = Object.fromEntries(FILTERS.map((name) => [name, link.get(name) ?? ""]));
  const unchanged = grid.body.childElementCount > 0 && FILTERS.every((name) => filters[name] === grid.filters[name]);
  const unknown = link.has("case") && el("p.notice", null, `This run has no case ${link.get("case")}.`);
  if (unknown || main.firstChild !== home) replace(main, unknown, home);
  if (!unchanged) grid.filter(filters);
  if (!from) return;
  scrollTo(0, homeScroll);
  grid.focus(grid.rows.indexOf(from));
}

async function route() {
  const link = new URLSearchParams(location.hash.slice(1));
  // A run of one case, such as a bisect, opens on it.
  const only =
    !grid || (overview.rows.length === 1 && !overview.changes && overview.findings.length === 0 && !location.hash);
  const [from, row] = [wantedRow, only ? overview.rows[0] : overview.rows.find(({ id }) => id === link.get("case"))];
  if (home?.isConnected) homeScroll = scrollY;
  wantedRow = row;
  openCase?.viewer.stage.close();
  openCase = undefined;
  showBar(row);
  if (!row) return showOverview(link, from);
  let page;
  try {
    page = JSON.parse(await loadText(row.page));
  } catch (error) {
    return replace(
      main,
      el("header.heading", null, chip(row.status), el("h1", null, row.id)),
      el("p", null, row.reason),
      el("p.notice", null, error.message),
    );
  }
  if (wantedRow !== row) return;
  openCase?.viewer.stage.close();
  openCase = new CaseView(page, link);
  replace(main, openCase.node);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
route();

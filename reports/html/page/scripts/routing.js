// The way between a run's overview and its cases.

import { CaseView } from "./case.js";
import { byId, el, focused, replace, svg } from "./dom.js";
import { FILTERS, Grid } from "./grid.js";
import { onKey, showKeys, switchTheme } from "./keys.js";
import { overviewPage, titleOf } from "./overview.js";
import { addressOf, backToOverview, currentLink, host, main, messageOf, state, whileBusy } from "./session.js";
import { chip, icon, iconButton } from "./widgets.js";

/** @import { Overview, Row } from "./types.js" */

let homeScroll = 0;

/** @param {() => unknown} route */
export function start(route) {
  state.route = route;
  history.scrollRestoration = "manual";
  addEventListener("hashchange", ({ newURL }) => {
    if (newURL === state.routed) state.routed = undefined;
    else route();
  });
  addEventListener("keydown", onKey);
  route();
}

/**
 * Without one, no run is on screen.
 * @param {Overview} [overview]
 */
export function useOverview(overview) {
  closeCase();
  Object.assign(state, { overview, home: undefined, grid: overview?.kind === "run" ? new Grid(overview) : undefined });
  if (!overview) state.wantedRow = undefined;
}

function closeCase() {
  state.openCase?.viewer.stage.close();
  state.openCase = undefined;
}

/** @param {string} title */
export function showBar(title) {
  const { overview, grid, wantedRow } = state;
  const logo = svg(
    "svg",
    { viewBox: "0 0 16 16", class: "logo", "aria-hidden": true },
    svg("path", { d: "M2 2h8v8H2z" }),
    svg("rect", { x: 11, y: 11, width: 5, height: 5 }),
  );
  /** @param {Event} event */
  const back = (event) => {
    event.preventDefault();
    backToOverview();
  };
  replace(
    byId("bar"),
    el("span.brand", logo, el("span", "pixelfence")),
    host.navigation?.(),
    grid &&
      wantedRow &&
      el(
        "a.rule.back",
        { href: addressOf({ all: "cases" }), onclick: back },
        icon("left"),
        el("span.cut", overview?.wayBack ?? `All cases of ${overview?.title}`),
      ),
    el("span.spacer"),
    el("button.keys", { onclick: showKeys }, "Keys"),
    iconButton("theme", "Light or dark", switchTheme),
  );
  document.title = `${title} · pixelfence`;
}

/** @param {Grid} grid @param {URLSearchParams} link @param {Row} [from] */
function showOverview(grid, link, from) {
  state.home ??= overviewPage(grid);
  const filters = Object.fromEntries(FILTERS.map((name) => [name, link.get(name) ?? ""]));
  const unchanged = grid.body.childElementCount > 0 && FILTERS.every((name) => filters[name] === grid.filters[name]);
  const unknown = link.has("case") && el("p.notice", `There is no case ${link.get("case")} here.`);
  if (!unchanged) grid.filter(filters);
  if (unknown || main.firstChild !== state.home) replace(main, unknown, state.home);
  if (!from) return;
  scrollTo(0, homeScroll);
  grid.focus(grid.rows.findIndex(({ id }) => id === from.id));
}

/** @param {Overview} overview @param {URLSearchParams} link */
function rowAt({ rows }, link) {
  return rows.find(
    (row) =>
      row.id === link.get("case") &&
      Object.entries(row.link ?? {}).every(([name, value]) => !value || link.get(name) === value),
  );
}

export async function routeRun() {
  const { overview, grid, wantedRow: from } = state;
  if (!overview) return;
  const link = currentLink();
  // A run of one case, such as a bisect, opens on it.
  const only =
    !grid || (overview.rows.length === 1 && !overview.changes && overview.findings.length === 0 && !location.hash);
  const row = only ? overview.rows[0] : rowAt(overview, link);
  if (state.home?.isConnected) homeScroll = scrollY;
  state.wantedRow = row;
  closeCase();
  const { status, title } = row ? { status: row.status, title: row.id } : titleOf(overview);
  showBar(`${status} · ${title}`);
  if (!row) return grid && showOverview(grid, link, from);
  const page = await whileBusy(host.loadCase(row)).catch(messageOf);
  if (state.wantedRow !== row) return;
  if (typeof page === "string")
    return replace(
      main,
      el("header.heading", chip(row.status), el("h1", row.id)),
      el("p", row.reason),
      el("p.notice", page),
    );
  closeCase();
  state.openCase = new CaseView(page, row, link);
  const stepping = focused().closest(".heading .stepping");
  replace(main, state.openCase.node);
  if (!stepping) main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

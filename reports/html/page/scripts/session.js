// What is on screen, and its address. Everything after the # is a link to it.

import { byId } from "./dom.js";
import { loadText, thumbnail } from "./loading.js";

/** @import { CaseView } from "./case.js" */
/** @import { Grid } from "./grid.js" */
/** @import { Host, Link, Overview, Row } from "./types.js" */

export const main = byId("page");

export const state = {
  /** @type {Overview | undefined} */
  overview: undefined,
  /** @type {Grid | undefined} */
  grid: undefined,
  /** @type {HTMLElement | undefined} The overview's page, which is kept while a case is open. */
  home: undefined,
  /** @type {CaseView | undefined} */
  openCase: undefined,
  /** @type {Row | undefined} The case that is open, or on its way. */
  wantedRow: undefined,
  /** @type {string | undefined} An address that was followed without waiting for its event. */
  routed: undefined,
  /** @type {() => unknown} */
  route: () => undefined,
};

/** @type {Host} */
export const host = {
  scope: {},
  keys: [],
  loadCase: async ({ page = [] }) => JSON.parse(await loadText(page)),
  thumbnail: (row) => thumbnail(row.thumbnail),
};

let awaited = 0;

/** @template Value @param {Promise<Value>} promise */
export async function whileBusy(promise) {
  main.ariaBusy = String(++awaited > 0);
  try {
    return await promise;
  } finally {
    main.ariaBusy = String(--awaited > 0);
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

export function currentLink() {
  return new URLSearchParams(location.hash.slice(1));
}

/** @param {Link} values @param {Link} scope */
export function addressOf(values, scope = host.scope) {
  const stated = Object.entries({ ...scope, ...values }).filter(([, value]) => value);
  return `#${new URLSearchParams(stated.map(([name, value]) => [name, String(value)]))}`;
}

/** @param {Link} values */
export function replaceAddress(values) {
  try {
    history.replaceState(null, "", addressOf(values));
  } catch {
    // Browsers refuse this in a sandboxed frame, and when it is done very often. The page works without.
  }
}

/**
 * At once, so that a key that follows goes to the new page.
 * @param {Link} values
 */
export function goTo(values) {
  const from = location.href;
  location.hash = addressOf(values);
  state.routed = location.href === from ? undefined : location.href;
  state.route();
}

export function backToOverview() {
  if (state.grid && state.wantedRow) goTo({ ...state.grid.filters, all: "cases" });
}

/** The rows to step through, and the place of the open case among them. */
export function neighbors() {
  const { grid, overview, wantedRow } = state;
  const rows = (wantedRow && grid?.rows.includes(wantedRow) ? grid.rows : overview?.rows) ?? [];
  return { rows, index: wantedRow ? rows.indexOf(wantedRow) : -1 };
}

/**
 * In the view that is in use.
 * @param {Row} row
 */
export function openRow(row) {
  const viewer = state.openCase?.viewer;
  goTo({ ...row.link, case: row.id, view: viewer?.wanted, against: viewer?.against });
}

/** @param {number} direction */
export function stepCase(direction) {
  const { rows, index } = neighbors();
  if (rows[index + direction]) openRow(rows[index + direction]);
}

// The store's runs and releases, as last read.

import { el } from "../../../html/page/scripts/dom.js";
import { addressOf } from "../../../html/page/scripts/session.js";
import { ask } from "./server.js";

/** @import { Child, Link } from "../../../html/page/scripts/types.js" */

/** @type {Data.RunList} */
export const listing = { runs: [], releases: [] };

export async function listRuns() {
  Object.assign(listing, await ask("runs"));
}

/**
 * A run by its id, or a release by its reference.
 * @param {string} [id]
 */
export function listed(id) {
  return [...listing.releases, ...listing.runs].find((one) => one.run_id === id);
}

/** @param {string} [id] */
export function runName(id) {
  const run = listed(id);
  return run ? `${run.suite} ${run.release ?? id}` : `${id}`;
}

/**
 * The reference of the release that a run belongs to, or else its own id.
 * @param {string} id
 */
export function releaseOf(id) {
  return listed(id)?.part_of ?? id;
}

/**
 * Text alone where the run is no longer in the store.
 * @param {string} run
 * @param {Link} more
 * @param {...Child} children
 */
export function runLink(run, more, ...children) {
  return listed(run)
    ? el("a", { href: addressOf({ run, ...more }, {}) }, children)
    : el("span", { title: "This run was removed from the store" }, children);
}

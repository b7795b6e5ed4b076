// The queue's cases. They keep their places while a person works through them, so that nothing moves under the hand.

import { backToOverview, neighbors, openRow } from "../../../html/page/scripts/session.js";
import { STATUSES } from "../../../html/page/scripts/widgets.js";
import { listRuns } from "./listing.js";
import { ask } from "./server.js";

/** @import { Overview } from "../../../html/page/scripts/types.js" */
/** @import { Entry, Group, Target } from "./answers.js" */

export const work = {
  /** @type {Group[] | undefined} */
  groups: undefined,
  /** @type {Data.Finding[]} */
  findings: [],
  /** How often the store is known to have changed. What was read before the last change is stale. */
  changes: 0,
  readAt: -1,
};

/** @param {Target} target */
export function keyOf({ run_id: run, id, request }) {
  return JSON.stringify([run, id, request]);
}

/** New cases join their groups, and those that others have settled leave. Those done here stay in sight. */
export async function loadQueue() {
  while (!work.groups || work.readAt !== work.changes) {
    const asked = work.changes;
    const [{ groups, findings }] = await Promise.all([ask("queue"), listRuns()]);
    if (asked !== work.changes) continue;
    /** @param {Omit<Group, "entries">} group */
    const nameOf = ({ run_id: run, cause, status }) => `${run} ${status} ${cause}`;
    const merged = new Map(work.groups?.map((group) => [nameOf(group), group]));
    /** @type {Set<Entry>} */
    const open = new Set();
    for (const group of groups) {
      const kept = merged.get(nameOf(group)) ?? { ...group, entries: /** @type {Entry[]} */ ([]) };
      const known = new Map(kept.entries.map((entry) => [keyOf(entry), entry]));
      for (const given of group.entries) {
        const entry = {
          ...given,
          run_id: group.run_id,
          link: { run: group.run_id, request: given.request },
          done: undefined,
        };
        const old = known.get(keyOf(entry));
        if (!old) kept.entries.push(entry);
        open.add(Object.assign(old ?? entry, entry));
      }
      merged.set(nameOf(group), kept);
    }
    const reopened = new Set([...open].map(keyOf));
    for (const group of merged.values())
      group.entries = group.entries.filter((entry) => open.has(entry) || (entry.done && !reopened.has(keyOf(entry))));
    Object.assign(work, {
      groups: [...merged.values()].filter(({ entries }) => entries.length > 0),
      findings,
      readAt: asked,
    });
  }
  return work.groups;
}

/**
 * So that a case steps to its neighbours in the queue.
 * @param {Group[]} groups
 * @returns {Overview}
 */
export function queueAsOverview(groups) {
  const blank = {
    attempts: 1,
    bad_attempts: 0,
    retried: false,
    origin: "",
    cause: "",
    advice: "",
    hints: "",
    codes: [],
  };
  const ordered = groups.toSorted((one, other) => STATUSES.indexOf(other.status) - STATUSES.indexOf(one.status));
  const rows = ordered.flatMap(({ entries }) => entries).map((entry) => Object.assign(entry, blank));
  const nothing = { facts: [], notes: [], findings: [], boundaries: [], commands: [] };
  return { kind: "run", title: "Review", status: "REVIEW", wayBack: "Back to the queue", rows, ...nothing };
}

/**
 * `rows` are the cases as they now stand.
 * @param {Target[]} targets
 * @param {Data.Row[]} rows
 * @param {string} [done]
 */
export function markDone(targets, rows, done) {
  work.changes++;
  const statuses = new Map(rows.map(({ id, status }) => [id, status]));
  const keys = new Set(targets.map(keyOf));
  for (const entry of (work.groups ?? []).flatMap(({ entries }) => entries)) {
    if (keys.has(keyOf(entry)) || keys.has(keyOf({ ...entry, request: undefined })))
      Object.assign(entry, { status: statuses.get(entry.id), done });
  }
}

/**
 * To the next case that is still as this one was, round the end; after the last, back to the list.
 * @param {Data.Status} status
 */
export function moveOn(status) {
  const { rows, index } = neighbors();
  const next = [...rows.slice(index + 1), ...rows.slice(0, index)].find((row) => row.status === status && !row.done);
  if (next) openRow(next);
  else backToOverview();
}

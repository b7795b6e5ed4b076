// Calls to the server that gave us this page.

import { embedded } from "../../../html/page/scripts/dom.js";
import { bundles, lazyThumbnail } from "../../../html/page/scripts/loading.js";
import { state } from "../../../html/page/scripts/session.js";

/** @import { Answers, Parcel, Query, Target } from "./answers.js" */

/** @type {{ store: string, read_only: boolean }} */
export const SERVER = embedded("server");
const TOKEN = new URLSearchParams(location.search).get("token");
const BACKGROUND_CALLS = 3; // of a browser's six connections, so that a click never waits behind thumbnails
/** @type {{ node: Element, send: () => Promise<unknown> }[]} */
let backlog = [];
let underWay = 0;

/**
 * With a `body` it is a POST. A failure is an Error whose message is for the reader.
 * @template {keyof Answers} Path
 * @param {Path} path
 * @param {Query} [query]
 * @param {object} [body]
 * @returns {Promise<Answers[Path]>}
 */
export async function ask(path, query, body) {
  const given = Object.entries(query ?? {}).flatMap(([name, value]) =>
    (value ?? "") === "" ? [] : [[name, `${value}`]],
  );
  const response = await fetch(`/api/${path}?${new URLSearchParams(given)}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server does not answer. Start `pixelfence ui` again, and open the address that it prints.");
  });
  if (response.ok) return response.json();
  const unexplained = {
    message: `The server failed (${response.status}). See the terminal that runs \`pixelfence ui\`.`,
  };
  throw new Error((await response.json().catch(() => unexplained)).message);
}

/**
 * As `ask`, but in its turn, and only while `node` is on the page.
 * @template {keyof Answers} Path
 * @param {Element} node
 * @param {Path} path
 * @param {Query} query
 * @param {object} [body]
 * @returns {Promise<Answers[Path]>}
 */
export function askFor(node, path, query, body) {
  return new Promise((resolve, reject) => {
    backlog.push({ node, send: () => ask(path, query, body).then(resolve, reject) });
    setTimeout(workOffBacklog);
  });
}

export function workOffBacklog() {
  backlog = backlog.filter(({ node }) => node.isConnected || state.home?.contains(node));
  while (underWay < BACKGROUND_CALLS) {
    const index = backlog.findIndex(({ node }) => node.isConnected);
    if (index < 0) return;
    underWay++;
    backlog
      .splice(index, 1)[0]
      .send()
      .finally(() => {
        underWay--;
        workOffBacklog();
      });
  }
}

/** @param {Target} target */
export function servedThumbnail({ id, run_id: run, request }) {
  return lazyThumbnail((frame) => askFor(frame, "thumbnail", { run, case: id, request }));
}

/**
 * The page of an answer, with its pictures where the viewer looks for them.
 * @param {Parcel} parcel
 */
export function unpack({ page, bundle, texts }) {
  bundles.set(bundle, texts);
  return page;
}

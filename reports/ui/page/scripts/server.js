// Calls to the server that gave us this page.

const SERVER = JSON.parse(document.getElementById("server").textContent);
const TOKEN = new URLSearchParams(location.search).get("token");
const BACKGROUND_CALLS = 3; // of a browser's six connections, so that a click never waits behind thumbnails
let backlog = [];
let underWay = 0;

/** With a `body` it is a POST. A failure is an Error whose message is for the reader. */
async function ask(path, query, body) {
  const given = Object.entries(query ?? {}).filter(([, value]) => (value ?? "") !== "");
  const response = await fetch(`/api/${path}?${new URLSearchParams(given)}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server does not answer. Start `pixelfence ui` again, and open the address that it prints.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

/** As `ask`, but in its turn, and only while `node` is on the page. */
function askFor(node, ...call) {
  return new Promise((resolve) => {
    backlog.push({ node, call, resolve });
    setTimeout(workOffBacklog);
  });
}

function workOffBacklog() {
  backlog = backlog.filter(({ node }) => node.isConnected || home?.contains(node));
  while (underWay < BACKGROUND_CALLS) {
    const index = backlog.findIndex(({ node }) => node.isConnected);
    if (index < 0) return;
    const [{ call, resolve }] = backlog.splice(index, 1);
    underWay++;
    resolve(ask(...call).finally(() => (underWay--, workOffBacklog())));
  }
}

function servedThumbnail(run, id) {
  return lazyThumbnail((frame) => askFor(frame, "thumbnail", { run, case: id }));
}

/** The page of an answer, with its pictures where the viewer looks for them. Only the latest few are kept. */
function unpack({ page, bundle, texts }, keep) {
  for (const number of bundles.keys()) if (number !== keep) bundles.delete(number);
  bundles.set(bundle, texts);
  return { ...page, bundle };
}

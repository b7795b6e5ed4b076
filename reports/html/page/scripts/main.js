// The start of a report. The review app has its own, and shares every other script.

/** Where the views get what they show, and what a server adds to them. */
const host = {
  scope: {}, // what every address repeats
  keys: [],
  loadCase: async (row) => JSON.parse(await loadText(row.page)),
  thumbnail: (row) => thumbnail(row.thumbnail),
};

useOverview(JSON.parse(document.getElementById("overview").textContent));
start(routeRun);

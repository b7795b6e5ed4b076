// The keyboard, and the dialog that lists it. Each entry is its keys, what they do, and the action for the nth key.

const sign = (index) => (index ? -1 : 1);

const EVERYWHERE_KEYS = [
  [
    ["j", "k"],
    "Next or previous case",
    (index) => (openCase ? stepCase(openCase.page.case.id, sign(index)) : (grid ?? host).step(sign(index))),
  ],
  [["/"], "Search", () => (backToOverview(), main.querySelector("[type=search]")?.focus())],
  [["Escape"], "Back to the overview", () => (openCase?.viewer.stage.pen?.drop ?? backToOverview)()],
  [["t"], "Light or dark", () => switchTheme()],
  [["?"], "This list", () => showKeys()],
];
const CASE_KEYS = [
  [["]", "["], "Next or previous boundary", (index) => openCase.stepBoundary(sign(index))],
  [["a", "A"], "Next or previous attempt", (index) => openCase.stepAttempt(sign(index))],
  [["n", "p"], "Zoom to the next or previous place", (index) => openCase.stepPlace(sign(index))],
  [[".", ","], "Next or previous flagged frame", (index) => openCase.stepFrame(sign(index))],
  [
    [..."123456"],
    "Failing, wipe, blink, side by side, difference, drift",
    (index) => openCase.viewer.choose(Object.keys(MODES)[index]),
  ],
  [["+", "-"], "Zoom in or out", (index) => openCase.viewer.stage.zoomBy(2 ** sign(index))],
  [["0"], "Fit", () => openCase.viewer.stage.fit()],
  [
    ["b"],
    "Next backdrop",
    () =>
      openCase.viewer.set("backdrop", BACKDROPS[(BACKDROPS.indexOf(viewerSettings.backdrop) + 1) % BACKDROPS.length]),
  ],
  [["o"], "Outlines", () => openCase.viewer.set("outlines", !viewerSettings.outlines)],
];

function onKey(event) {
  const typing = event.target.matches("input:not([type=checkbox], [type=range]), select, textarea");
  if (event.defaultPrevented) return;
  const altGraph = event.getModifierState("AltGraph"); // which many layouts need for brackets
  if (((event.ctrlKey || event.metaKey) && !altGraph) || document.querySelector("dialog[open]")) return;
  if (typing) {
    if (event.target === grid?.search && ["Enter", "ArrowDown"].includes(event.key)) {
      event.preventDefault();
      grid.focus(0);
    }
    return;
  }
  const key = event.key === "=" ? "+" : event.key;
  const [keys, , act] =
    [...EVERYWHERE_KEYS, ...host.keys, ...(openCase ? CASE_KEYS : [])].find(([listed]) => listed.includes(key)) ?? [];
  if (!act) return;
  event.preventDefault();
  act(keys.indexOf(key));
}

function showKeys() {
  const entries = [
    ...EVERYWHERE_KEYS,
    ...CASE_KEYS,
    ...host.keys,
    [["←", "→"], "On the timeline: one frame back or on"],
    [["←", "↑", "→", "↓"], "On the picture: move the inspected pixel; with Shift, pan"],
    [["Wheel"], "Zoom, with Ctrl or once the picture is clicked"],
  ];
  const item = ([keys, text]) => [
    el(
      "dt",
      null,
      keys.map((key) => el("kbd", null, key)),
    ),
    el("dd", null, text),
  ];
  openDialog("Keys", el("dl.pairs", null, entries.map(item)));
}

// The keyboard, and the dialog that lists it.

import { all, el, focused } from "./dom.js";
import { backToOverview, host, main, state, stepCase } from "./session.js";
import { viewerSettings } from "./stage.js";
import { BACKDROPS, MODES } from "./viewer.js";
import { openDialog } from "./widgets.js";

/** @import { CaseView } from "./case.js" */
/** @import { Shortcut } from "./types.js" */

/** @param {number} index */
const sign = (index) => (index ? -1 : 1);

/** @type {Shortcut[]} */
const EVERYWHERE_KEYS = [
  [
    ["j", "k"],
    "Next or previous case",
    (index) => (state.openCase ? stepCase(sign(index)) : (state.grid ?? host).step?.(sign(index))),
  ],
  [["/"], "Search", search],
  [["Escape"], "Back to the overview", () => (state.openCase?.viewer.stage.pen?.drop ?? backToOverview)()],
  [["t"], "Light or dark", switchTheme],
  [["?"], "This list", showKeys],
];

/** @type {[string[], string, (view: CaseView, index: number) => unknown][]} */
const CASE_KEYS = [
  [["]", "["], "Next or previous boundary", (view, index) => view.stepBoundary(sign(index))],
  [["a", "A"], "Next or previous attempt", (view, index) => view.stepAttempt(sign(index))],
  [["n", "p"], "Zoom to the next or previous place", (view, index) => view.stepPlace(sign(index))],
  [[".", ","], "Next or previous flagged frame", (view, index) => view.stepFrame(sign(index))],
  [
    [..."123456"],
    "Failing, wipe, blink, side by side, difference, drift",
    ({ viewer }, index) => viewer.choose(Object.keys(MODES)[index]),
  ],
  [["+", "-"], "Zoom in or out", ({ viewer }, index) => viewer.stage.zoomBy(2 ** sign(index))],
  [["0"], "Fit", ({ viewer }) => viewer.stage.fit()],
  [
    ["b"],
    "Next backdrop",
    ({ viewer }) =>
      viewer.set({ backdrop: BACKDROPS[(BACKDROPS.indexOf(viewerSettings.backdrop) + 1) % BACKDROPS.length] }),
  ],
  [["o"], "Outlines", ({ viewer }) => viewer.set({ outlines: !viewerSettings.outlines })],
];

function search() {
  backToOverview();
  all(main, "[type=search]")[0]?.focus();
}

export function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

function isTyping() {
  return focused().matches("input:not([type=checkbox], [type=range]), select, textarea");
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { grid, openCase } = state;
  if (event.defaultPrevented) return;
  const altGraph = event.getModifierState("AltGraph"); // which many layouts need for brackets
  if (((event.ctrlKey || event.metaKey) && !altGraph) || document.querySelector("dialog[open]")) return;
  if (isTyping()) {
    if (event.target === grid?.search && ["Enter", "ArrowDown"].includes(event.key)) {
      event.preventDefault();
      grid.focus(0);
    }
    return;
  }
  const key = event.key === "=" ? "+" : event.key;
  const general = [...EVERYWHERE_KEYS, ...host.keys].find(([keys]) => keys.includes(key));
  const inCase = CASE_KEYS.find(([keys]) => keys.includes(key));
  if (general) general[2](general[0].indexOf(key));
  else if (inCase && openCase) inCase[2](openCase, inCase[0].indexOf(key));
  else return;
  event.preventDefault();
}

export function showKeys() {
  /** @type {[string[], string, unknown?][]} */
  const entries = [
    ...EVERYWHERE_KEYS,
    ...CASE_KEYS,
    ...host.keys,
    [["←", "→"], "On the timeline: one frame back or on"],
    [["←", "↑", "→", "↓"], "On the picture: move the inspected pixel; with Shift, pan"],
    [["Wheel"], "Zoom, with Ctrl or once the picture is clicked"],
  ];
  /** @param {(typeof entries)[number]} entry */
  const item = ([keys, text]) => [
    el(
      "dt",
      keys.map((key) => el("kbd", key)),
    ),
    el("dd", text),
  ];
  openDialog("Keys", el("dl.pairs", entries.map(item)));
}

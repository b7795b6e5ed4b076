// A video: a lane for the flagged frames, and one for each thing that is followed through them.

import { clamp } from "./clamp.js";
import { el, svg } from "./dom.js";
import { card, iconButton, mark, STATUSES } from "./widgets.js";
import { whole } from "./wording.js";

const LISTED_RANGES = 24;
const SNAP = 4; // screen pixels: a click this near to a flagged range means that range

/** @typedef {(frame: number) => void} Seek */

/** @param {Data.Span} span */
function frameRange({ first, last }) {
  return first === last ? `frame ${whole(first)}` : `frames ${whole(first)}–${whole(last)}`;
}

/** @param {Data.Span} range @param {number} frame */
function holdsFrame(range, frame) {
  return frame >= range.first && frame <= range.last;
}

/**
 * The flagged frame after or before this one, round the ends. In a clean video, the next that is described.
 * @param {Data.Timeline} timeline
 * @param {Data.FrameView[]} frames
 * @param {number} current
 * @param {number} direction
 */
export function nextFrame({ flagged }, frames, current, direction) {
  const described = frames
    .map(({ frame }) => ({ first: frame, last: frame }))
    .sort((one, other) => one.first - other.first);
  const ranges = flagged.spans.length > 0 ? flagged.spans : described;
  if (ranges.length === 0) return current;
  if (direction > 0) {
    const range = ranges.find((one) => one.last > current);
    return range ? Math.max(range.first, current + 1) : ranges[0].first;
  }
  const range = ranges.findLast((one) => one.first < current);
  return range ? Math.min(range.last, current - 1) : ranges[ranges.length - 1].last;
}

/** @param {Data.Span} span */
function classesOf({ status, state }) {
  return `${status ?? "KEPT"} ${state}`.trim();
}

/**
 * One path for each kind, the worst on top. Its stroke keeps a single frame in sight however long the video is.
 * @param {Data.Span[]} spans
 * @param {Data.Timeline} timeline
 */
function spanPaths(spans, { first, last }) {
  /** @param {Data.Span[]} own */
  const order = ([{ status }]) => (status ? -STATUSES.indexOf(status) : -STATUSES.length);
  const paths = [...Map.groupBy(spans, classesOf).values()]
    .sort((one, other) => order(one) - order(other))
    .map((own) => {
      const [top, height] = own[0].status === "PASS" ? [6, 6] : [0, 18];
      const boxes = own.map((span) => `M${span.first} ${top}H${span.last + 1}v${height}H${span.first}z`);
      return svg("path", { class: classesOf(own[0]), d: boxes.join("") });
    });
  return svg("svg", { viewBox: `${first} 0 ${last - first + 1} 18`, preserveAspectRatio: "none" }, paths);
}

/** @param {Data.Timeline} timeline @param {number} current @param {Seek} go */
function timelineLanes(timeline, current, go) {
  const { first, last, flagged, lanes } = timeline;
  const length = last - first + 1;
  /** @param {MouseEvent & { currentTarget: HTMLElement }} event */
  const seek = ({ currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const frame = first + clamp(Math.floor(((clientX - left) / width) * length), 0, length - 1);
    const nearest = flagged.spans
      .map((range) => clamp(frame, range.first, range.last))
      .sort((one, other) => Math.abs(one - frame) - Math.abs(other - frame))[0];
    go(Math.abs(nearest - frame) <= (SNAP * length) / width ? nearest : frame);
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const tenth = Math.ceil(length / 10);
    /** @type {Record<string, number>} */
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageDown: -tenth, PageUp: tenth, Home: -length, End: length };
    if (!Object.hasOwn(steps, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    go(clamp(current + steps[event.key], first, last));
  };
  /** @param {Data.Lane} lane */
  const lane = ({ status, name, spans, failed, frames }) =>
    el(
      "div.lane",
      el("span.rule", { title: name }, mark(status), el("span.cut", name)),
      el(
        "span.track",
        { onclick: seek },
        spanPaths(spans, timeline),
        el("i.cursor", { style: { left: `${((current - first + 0.5) / length) * 100}%` } }),
      ),
      el("span.quiet", `${whole(failed)}/${whole(frames)}`),
    );
  const slider = { role: "slider", "aria-valuemin": first, "aria-valuemax": last, "aria-valuenow": current };
  return el(
    "div.lanes",
    { ...slider, tabindex: 0, "aria-label": "Frame", "data-focus": "timeline", onkeydown },
    [flagged, ...lanes].map(lane),
  );
}

/** @param {Data.Span} span */
function secondsOf({ seconds }) {
  return seconds && el("span.quiet", `${seconds.map((one) => one.toFixed(2)).join("–")} s`);
}

/**
 * Those round the current frame.
 * @param {Data.Span[]} flagged
 * @param {number} current
 * @param {Seek} go
 */
function rangeButtons(flagged, current, go) {
  const at = flagged.findLastIndex((range) => range.first <= current);
  const from = clamp(at - LISTED_RANGES / 4, 0, Math.max(flagged.length - LISTED_RANGES, 0));
  /** @param {Data.Span} range */
  const button = (range) =>
    el(
      "button.range",
      {
        "aria-pressed": holdsFrame(range, current),
        "data-focus": `range ${range.first}`,
        title: range.codes.join(", "),
        onclick: () => go(range.first),
      },
      frameRange(range),
      secondsOf(range),
    );
  /** @param {number} count @param {string} where */
  const rest = (count, where) => count > 0 && el("span.quiet", `${whole(count)} ${where}`);
  return el(
    "div.ranges",
    rest(from, "earlier"),
    flagged.slice(from, from + LISTED_RANGES).map(button),
    rest(flagged.length - from - LISTED_RANGES, "later"),
  );
}

/** @param {Data.Timeline} timeline @param {Data.FrameView[]} frames @param {number} current @param {Seek} go */
export function timelineCard(timeline, frames, current, go) {
  const flagged = timeline.flagged.spans;
  const here = flagged.filter((range) => holdsFrame(range, current));
  const seconds = frames.find(({ frame }) => frame === current)?.seconds;
  /** @param {number} direction */
  const step = (direction) => () => go(nextFrame(timeline, frames, current, direction));
  const named = timeline.lanes.flatMap(({ spans }) => spans).filter((span) => span.state);
  const states = [...Map.groupBy(named, classesOf).values()].map(([span]) => span);
  return card(
    "Timeline",
    el(
      "div.stepping",
      iconButton("left", "Previous flagged frame", step(-1)),
      iconButton("right", "Next flagged frame", step(1)),
      el("b", { "data-frame": current }, `Frame ${whole(current)} of ${whole(timeline.last)}`),
      seconds === undefined ? here[0] && secondsOf(here[0]) : el("span.quiet", `${seconds.toFixed(2)} s`),
      [...new Set(here.flatMap(({ codes }) => codes))].map((code) => el("span.tag", code)),
      el("span.spacer"),
      states.map((span) => el("span.state", el("i", { class: classesOf(span) }), span.state)),
    ),
    timelineLanes(timeline, current, go),
    flagged.length > 0 && rangeButtons(flagged, current, go),
  );
}

// One figure from release to release. Each point is a link.

import { clamp } from "../../../html/page/scripts/clamp.js";
import { el, focused, replace, svg } from "../../../html/page/scripts/dom.js";
import { mark } from "../../../html/page/scripts/widgets.js";

/** @import { Child } from "../../../html/page/scripts/types.js" */

const NEAR_LIMIT = 4; // times the figures' spread; a limit further off would flatten a step
const DOTTED_POINTS = 60; // more would run together

/**
 * @typedef {{ release: number, text: string, href?: string, marks: Child }} Column
 * @typedef {{ title: string, subtitle?: string, tags?: Child[], releases: Data.HistoryRelease[] }} Frame
 * @typedef {Partial<Data.Point> & { release: number, href?: string, broken?: boolean, stepped?: boolean }} Dot
 */

/**
 * Up and down move nothing here, so that the page still scrolls.
 * @param {KeyboardEvent} event
 */
function stepPoint(event) {
  const next = { ArrowLeft: focused().previousElementSibling, ArrowRight: focused().nextElementSibling }[event.key];
  if (next instanceof HTMLElement && !event.altKey && !event.metaKey) next.focus();
}

/**
 * The line above the columns reads the one under the pointer. `scale` holds the labels of heights, in percent.
 * @param {Frame} frame
 * @param {Column[]} columns
 * @param {[string, number][]} scale
 * @param {Child} [under]
 */
export function plotFrame({ title, subtitle, tags = [], releases }, columns, scale = [], under) {
  const readout = el("p.readout");
  /** @param {Column} column */
  const read = ({ release, text }) => replace(readout, el("b", text), el("span.quiet.cut", releases[release].name));
  const rest = () => read(columns[columns.length - 1]);
  const width = 100 / releases.length;
  /** @param {Column} one */
  const column = (one) =>
    el(
      "a",
      {
        href: one.href,
        title: one.href ? null : "This run was removed from the store",
        tabindex: one === columns.at(-1) ? 0 : -1,
        "aria-label": `${releases[one.release].name}: ${one.text}`,
        style: { left: `${one.release * width}%`, width: `${width}%` },
        onpointerenter: () => read(one),
        onfocus: () => read(one),
      },
      one.marks,
    );
  rest();
  return el(
    "figure.card.plot",
    el("figcaption", el("h2.cut", { title }, title), subtitle && el("span.quiet.cut", { title: subtitle }, subtitle)),
    readout,
    el(
      "div.graph",
      { onpointerleave: rest },
      under,
      scale.map(([text, top]) => el("span.level", { style: { top: `${top}%` } }, text)),
      el("div.columns", { onkeydown: stepPoint }, columns.map(column)),
    ),
    el(
      "div.axis",
      [...new Set([releases[0], releases[releases.length - 1]])].map(({ name }) => el("span.cut", name)),
    ),
    tags.length > 0 && el("div.steps", tags),
  );
}

/**
 * Only what was measured is on the line. What failed before that, or is only known to be enough, lies above it.
 * @param {Frame} frame
 * @param {Dot[]} points
 * @param {(value: number) => string} format
 * @param {string} [limitSign]
 */
export function linePlot(frame, points, format, limitSign) {
  const { releases } = frame;
  const measured = points.flatMap(({ release, value, or_more: orMore }) =>
    value === undefined || orMore ? [] : { release, value },
  );
  const limit = points.findLast((one) => one.limit !== undefined)?.limit;
  const values = measured.length > 0 ? measured.map(({ value }) => value) : [0];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  // The scale reaches to the limit or to zero, so that noise looks small, unless that would flatten a step.
  const room = (limit ?? 0) - clamp(limit ?? 0, least, most);
  const bounded = points.some((one) => one.or_more);
  const withLimit =
    limit !== undefined &&
    (bounded || Math.abs(room) <= NEAR_LIMIT * (most - least) || !points.some(({ stepped }) => stepped));
  const reach = withLimit || limit === undefined ? (limit ?? 0) : least;
  const [low, high] = [Math.min(least, reach), Math.max(most, reach)];
  /** @param {number} value */
  const down = (value) => (high > low ? 92 - ((bounded ? 60 : 84) * (value - low)) / (high - low) : 50);
  /** @param {number} release @param {number} within */
  const across = (release, within = 0.5) => ((release + within) / releases.length) * 100;
  const line = measured.map(({ release, value }) => `${across(release)},${down(value)}`);
  const limits = points.flatMap(({ release, limit: own }) =>
    own === undefined ? [] : [0, 1].map((side) => `${across(release, side)},${down(clamp(own, low, high))}`),
  );
  /** @param {Dot} dot @returns {Column} */
  const column = ({ release, href, value, or_more: orMore, status, broken, stepped }) => {
    if (value === undefined)
      return {
        release,
        href,
        text: `${status}, not measured`,
        marks: el(`span.unmeasured.${status}`, mark(status)),
      };
    const verdict = status && status !== "PASS" && !broken ? `; the case: ${status}` : "";
    if (orMore) return { release, href, text: `at least ${format(value)}${verdict}`, marks: el("i.dot.beyond") };
    const kind = stepped ? ".stepped" : points.length > DOTTED_POINTS ? ".faint" : "";
    return {
      release,
      href,
      text: format(value) + verdict,
      marks: el(`i.dot${broken ? ".FAIL" : ""}${kind}`, { style: { top: `${down(value)}%` } }),
    };
  };
  const subtitle = [frame.subtitle, limit !== undefined && `limit ${limitSign} ${format(limit)}`]
    .filter(Boolean)
    .join(" · ");
  return plotFrame(
    { ...frame, subtitle },
    points.map(column),
    [...new Set([high, low])].map((value) => [format(value), down(value)]),
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
      withLimit && svg("polyline", { class: "limit", points: limits.join(" ") }),
      svg("polyline", { points: line.join(" ") }),
    ),
  );
}

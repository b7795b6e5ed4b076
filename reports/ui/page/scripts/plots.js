// One figure from release to release. Each point is a link.

const NEAR_LIMIT = 4; // times the figures' spread; a limit further off would flatten a step
const DOTTED_POINTS = 60; // more would run together

/** Up and down move nothing here, so that the page still scrolls. */
function stepPoint(event) {
  const next = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[event.key];
  if (next && !event.altKey && !event.metaKey) event.target[next]?.focus();
}

/** `columns` have a `release`, a `text`, an `href` and `marks`. The line above them reads the one under the pointer. */
function plotFrame({ title, subtitle, tags, releases, columns, scale = [], under }) {
  const readout = el("p.readout");
  const read = ({ release, text }) =>
    replace(readout, el("b", null, text), el("span.quiet.cut", null, releases[release].name));
  const rest = () => read(columns.at(-1));
  const width = 100 / releases.length;
  const column = (one) =>
    el(
      "a",
      {
        href: releases[one.release].stored ? one.href : null,
        title: releases[one.release].stored ? null : "This run was removed from the store",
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
    null,
    el(
      "figcaption",
      null,
      el("h2.cut", { title }, title),
      subtitle && el("span.quiet.cut", { title: subtitle }, subtitle),
    ),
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
      null,
      [...new Set([releases[0], releases.at(-1)])].map(({ name }) => el("span.cut", null, name)),
    ),
    tags?.length > 0 && el("div.steps", null, tags),
  );
}

/** `points` have a `release`, a `value` and an `href`; they may have a `limit`, and be `broken` or `stepped`. */
function linePlot({ points, releases, format, limitSign, ...frame }) {
  const values = points.map(({ value }) => value);
  const { limit } = points.at(-1);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  // The scale reaches to the limit or to zero, so that noise looks small, unless that would flatten a step.
  const room = (limit ?? 0) - clamp(limit ?? 0, least, most);
  const withLimit =
    limit !== undefined && (Math.abs(room) <= NEAR_LIMIT * (most - least) || !points.some(({ stepped }) => stepped));
  const reach = withLimit || limit === undefined ? (limit ?? 0) : least;
  const [low, high] = [Math.min(least, reach), Math.max(most, reach)];
  const down = (value) => (high > low ? 92 - (84 * (value - low)) / (high - low) : 50);
  const across = (release, within = 0.5) => ((release + within) / releases.length) * 100;
  const line = points.map(({ release, value }) => `${across(release)},${down(value)}`);
  const limits = points.flatMap((one) =>
    [0, 1].map((side) => `${across(one.release, side)},${down(clamp(one.limit, low, high))}`),
  );
  const dot = ({ value, broken, stepped }) =>
    el(`i.dot${broken ? ".FAIL" : ""}${stepped ? ".stepped" : points.length > DOTTED_POINTS ? ".faint" : ""}`, {
      style: { top: `${down(value)}%` },
    });
  return plotFrame({
    ...frame,
    releases,
    subtitle: [frame.subtitle, limit !== undefined && `limit ${limitSign} ${format(limit)}`]
      .filter(Boolean)
      .join(" · "),
    columns: points.map((one) => ({ ...one, text: format(one.value), marks: dot(one) })),
    scale: [...new Set([high, low])].map((value) => [format(value), down(value)]),
    under: svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
      withLimit && svg("polyline", { class: "limit", points: limits.join(" ") }),
      svg("polyline", { points: line.join(" ") }),
    ),
  });
}

// Coverage: a track for the flagged ranges and one for each target, and the targets of one frame.

const TARGET_STATUS = {
  covered: "PASS",
  gap: "REVIEW",
  doubtful: "REVIEW",
  recoverable: "REVIEW",
  uncovered: "FAIL",
  visible: "FAIL",
};
const LABELLED_TARGETS = 8; // more labels would hide the picture
const LISTED_RANGES = 24;
const SNAP = 4; // screen pixels: a click this near to a flagged range means that range

function frameRange({ first_frame: first, last_frame: last }) {
  return first === last ? `frame ${whole(first)}` : `frames ${whole(first)}–${whole(last)}`;
}

function holdsFrame(range, frame) {
  return frame >= range.first_frame && frame <= range.last_frame;
}

/** The first and the last frame. A result from an earlier version does not state them. */
function frameSpan(coverage) {
  const first = coverage.first_frame ?? 1 + Math.max(-coverage.contract.frame_offset, 0);
  return [first, coverage.last_frame ?? first + coverage.frame_count - 1];
}

/** In order. Earlier versions did not count a gap in a target's track among the exposures. */
function flaggedRanges({ exposures, targets }) {
  const counted = exposures.some(({ codes }) => codes.includes("TARGET_GAP"));
  const gaps = targets
    .flatMap((target) => (target.required && !counted ? target.ranges : []))
    .filter(({ state }) => state === "gap")
    .map((range) => ({ ...range, status: "REVIEW", codes: ["TARGET_GAP"] }));
  return [...exposures, ...gaps].sort((first, second) => first.first_frame - second.first_frame);
}

/** The worst frame that is flagged, else the first that is. */
function openingFrame(coverage, frames) {
  const flagged = flaggedRanges(coverage).filter(({ status }) => status !== "PASS");
  const worst = coverage.worst_frames.map(({ frame }) => frame);
  const telling = worst.find((frame) => flagged.some((range) => holdsFrame(range, frame)));
  return telling ?? flagged[0]?.first_frame ?? worst[0] ?? frames[0]?.frame ?? 1;
}

/** The flagged frame after or before this one, round the ends. In a clean video, the next that is described. */
function nextFrame(coverage, frames, current, direction) {
  const flagged = flaggedRanges(coverage);
  const ranges = flagged.length > 0 ? flagged : frames.map(({ frame }) => ({ first_frame: frame, last_frame: frame }));
  if (ranges.length === 0) return current;
  if (direction > 0) {
    const range = ranges.find((one) => one.last_frame > current);
    return range ? Math.max(range.first_frame, current + 1) : ranges[0].first_frame;
  }
  const range = ranges.findLast((one) => one.first_frame < current);
  return range ? Math.min(range.last_frame, current - 1) : ranges.at(-1).last_frame;
}

/** One path for each kind, the worst on top. Its stroke keeps a single frame in sight however long the video is. */
function rangePaths(ranges, kindOf, [first, last]) {
  const order = (kind) => -STATUSES.indexOf(TARGET_STATUS[kind] ?? kind);
  const path = ([kind, own]) => {
    const [top, height] = kind === "covered" ? [6, 6] : [0, 18];
    const box = ({ first_frame: from, last_frame: to }) => `M${from} ${top}H${to + 1}v${height}H${from}z`;
    return svg("path", { class: `${TARGET_STATUS[kind] ?? kind} ${kind}`, d: own.map(box).join("") });
  };
  const kinds = [...groupBy(ranges, kindOf)].sort(([one], [other]) => order(one) - order(other));
  return svg("svg", { viewBox: `${first} 0 ${last - first + 1} 18`, preserveAspectRatio: "none" }, kinds.map(path));
}

function timelineLanes(coverage, flagged, current, go) {
  const span = frameSpan(coverage);
  const [first, last] = span;
  const length = last - first + 1;
  const seek = ({ currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const frame = first + clamp(Math.floor(((clientX - left) / width) * length), 0, length - 1);
    const nearest = flagged
      .map((range) => clamp(frame, range.first_frame, range.last_frame))
      .sort((one, other) => Math.abs(one - frame) - Math.abs(other - frame))[0];
    go(Math.abs(nearest - frame) <= (SNAP * length) / width ? nearest : frame);
  };
  const onkeydown = (event) => {
    const tenth = Math.ceil(length / 10);
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageDown: -tenth, PageUp: tenth, Home: -length, End: length };
    if (!Object.hasOwn(steps, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    go(clamp(current + steps[event.key], first, last));
  };
  const lane = (status, name, paths, failed, frames) =>
    el(
      "div.lane",
      null,
      el("span.rule", { title: name }, mark(status), el("span.cut", null, name)),
      el(
        "span.track",
        { onclick: seek },
        paths,
        el("i.cursor", { style: { left: `${((current - first + 0.5) / length) * 100}%` } }),
      ),
      el("span.quiet", null, `${whole(failed)}/${whole(frames)}`),
    );
  const targetLane = ({ id, required, ranges, failed_frames: failed, frames }) => {
    const doubted = ranges.some(({ state }) => TARGET_STATUS[state] === "REVIEW");
    const status = failed > 0 ? "FAIL" : doubted ? "REVIEW" : "PASS";
    return lane(
      required ? status : undefined,
      id,
      rangePaths(ranges, ({ state }) => state, span),
      failed,
      frames,
    );
  };
  const slider = { role: "slider", "aria-valuemin": first, "aria-valuemax": last, "aria-valuenow": current };
  const all = rangePaths(flagged, ({ status = "FAIL" }) => (status === "PASS" ? "KEPT" : status), span);
  return el(
    "div.lanes",
    { ...slider, tabindex: 0, "aria-label": "Frame", "data-focus": "timeline", onkeydown },
    lane(coverage.status, "All frames", all, coverage.failed_frames.length, coverage.frame_count),
    coverage.targets.map(targetLane),
  );
}

function secondsOf({ start_seconds: start, end_seconds: end }) {
  return start !== undefined && end !== undefined && el("span.quiet", null, `${start.toFixed(2)}–${end.toFixed(2)} s`);
}

/** Those round the current frame. */
function rangeButtons(flagged, current, go) {
  const at = flagged.findLastIndex((range) => range.first_frame <= current);
  const from = clamp(at - LISTED_RANGES / 4, 0, Math.max(flagged.length - LISTED_RANGES, 0));
  const button = (range) =>
    el(
      "button.range",
      {
        "aria-pressed": holdsFrame(range, current),
        "data-focus": `range ${range.first_frame}`,
        title: range.codes.join(", "),
        onclick: () => go(range.first_frame),
      },
      frameRange(range),
      secondsOf(range),
    );
  const rest = (count, where) => count > 0 && el("span.quiet", null, `${whole(count)} ${where}`);
  return el(
    "div.ranges",
    null,
    rest(from, "earlier"),
    flagged.slice(from, from + LISTED_RANGES).map(button),
    rest(flagged.length - from - LISTED_RANGES, "later"),
  );
}

function timeline(coverage, frames, current, go) {
  const flagged = flaggedRanges(coverage);
  const here = flagged.filter((range) => holdsFrame(range, current));
  const seconds = frames.find(({ frame }) => frame === current)?.seconds;
  const step = (direction) => () => go(nextFrame(coverage, frames, current, direction));
  const states = Object.keys(TARGET_STATUS).filter((state) =>
    coverage.targets.some((one) => one.ranges.some((range) => range.state === state)),
  );
  return card(
    "Timeline",
    el(
      "div.stepping",
      null,
      iconButton("left", "Previous flagged frame", step(-1)),
      iconButton("right", "Next flagged frame", step(1)),
      el("b", { "data-frame": current }, `Frame ${whole(current)} of ${whole(frameSpan(coverage)[1])}`),
      seconds === undefined ? here[0] && secondsOf(here[0]) : el("span.quiet", null, `${seconds.toFixed(2)} s`),
      [...new Set(here.flatMap(({ codes }) => codes))].map((code) => el("span.tag", null, code)),
      el("span.spacer"),
      states.map((state) => el("span.state", null, el(`i.${TARGET_STATUS[state]}.${state}`), state)),
    ),
    timelineLanes(coverage, flagged, current, go),
    flagged.length > 0 && rangeButtons(flagged, current, go),
  );
}

function frameRings(frame) {
  if (!frame) return [];
  const ring = (target, index) => {
    const good = target.state === "covered";
    const [color, kind] = good
      ? [INK.good, "covered"]
      : target.required
        ? [INK.failing, "exposed or unchecked"]
        : [INK.strict, "not required"];
    return {
      bbox: target.bbox,
      color,
      kind,
      dashed: !good,
      label: index < LABELLED_TARGETS && `${target.id}: ${target.state}`,
    };
  };
  return [
    ...frame.regions.map((bbox) => ({ bbox, color: INK.mask, kind: "processed", gap: 0 })),
    ...frame.suspect_boxes.map((bbox) => ({ bbox, color: INK.doubt, kind: "unchecked", dashed: true })),
    ...frame.targets.map(ring).reverse(),
    ...(frame.protected_bbox
      ? [{ bbox: frame.protected_bbox, color: INK.strict, kind: "changed outside the targets" }]
      : []),
  ];
}

function framePlaces(frame) {
  const place = (target) => {
    const detail = target.visible_detail === undefined ? "" : `, detail ${figure(target.visible_detail, 2)}`;
    const failing = target.required && target.state !== "covered";
    return {
      label: `${target.id}: ${target.state}`,
      detail: `${percent(target.covered_ratio)}${detail}`,
      bbox: target.bbox,
      failing,
    };
  };
  return frame?.targets.map(place) ?? [];
}

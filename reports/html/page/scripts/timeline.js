// Coverage: a track for the failed ranges and one for each target, and the targets of one frame.

const TARGET_STATUS = { covered: "PASS", uncovered: "FAIL", visible: "FAIL", gap: "REVIEW" };
const LABELLED_TARGETS = 8; // more labels would hide the picture

function frameRange({ first_frame: first, last_frame: last }) {
  return first === last ? `frame ${whole(first)}` : `frames ${whole(first)}–${whole(last)}`;
}

/** The failed frame after or before this one, round the ends. In a clean video, the next that is described. */
function nextFrame(coverage, frames, current, direction) {
  const ranges =
    coverage.exposures.length > 0
      ? coverage.exposures
      : frames.map(({ frame }) => ({ first_frame: frame, last_frame: frame }));
  if (ranges.length === 0) return current;
  if (direction > 0) {
    const range = ranges.find((one) => one.last_frame > current);
    return range ? Math.max(range.first_frame, current + 1) : ranges[0].first_frame;
  }
  const range = ranges.findLast((one) => one.first_frame < current);
  return range ? Math.min(range.last_frame, current - 1) : ranges.at(-1).last_frame;
}

function timeline(coverage, frames, current, go) {
  const first = 1 + Math.max(-coverage.contract.frame_offset, 0);
  const along = (count) => `${(count / coverage.frame_count) * 100}%`;
  const span = (kind, range, text) =>
    el(`i.${kind}`, {
      title: `${frameRange(range)}: ${text}`,
      style: { left: along(range.first_frame - first), width: along(range.last_frame - range.first_frame + 1) },
    });
  const seek = ({ currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    go(first + clamp(Math.floor(((clientX - left) / width) * coverage.frame_count), 0, coverage.frame_count - 1));
  };
  const track = (status, name, spans, failed) =>
    el(
      "div.lane",
      null,
      el("span.rule", { title: name }, mark(status), el("span.cut", null, name)),
      el("span.track", { onclick: seek }, spans, el("i.cursor", { style: { left: along(current - first + 0.5) } })),
      el("span.quiet", null, failed),
    );
  const targetTrack = (target) => {
    const spans = target.ranges.map((range) => span(range.state, range, range.state));
    const status = !target.required
      ? undefined
      : target.failed_frames > 0
        ? "FAIL"
        : target.ranges.some((range) => range.state === "gap")
          ? "REVIEW"
          : "PASS";
    return track(status, target.id, spans, `${whole(target.failed_frames)}/${whole(target.frames)}`);
  };
  const exposure = (range) => {
    const seconds =
      range.start_seconds !== undefined &&
      range.end_seconds !== undefined &&
      `${range.start_seconds.toFixed(2)}–${range.end_seconds.toFixed(2)} s`;
    const attributes = {
      "aria-pressed": current >= range.first_frame && current <= range.last_frame,
      "data-focus": `range ${range.first_frame}`,
    };
    return el(
      "button.range",
      { ...attributes, title: range.codes.join(", "), onclick: () => go(range.first_frame) },
      frameRange(range),
      seconds && el("span.quiet", null, seconds),
    );
  };
  const shown = frames.find(({ frame }) => frame === current);
  const codes =
    coverage.exposures.find((range) => current >= range.first_frame && current <= range.last_frame)?.codes ?? [];
  const step = (direction) => () => go(nextFrame(coverage, frames, current, direction));
  const states = Object.keys(TARGET_STATUS).filter((state) =>
    coverage.targets.some((one) => one.ranges.some((range) => range.state === state)),
  );
  return card(
    "Timeline",
    el(
      "div.stepping",
      null,
      iconButton("left", "Previous failed frame", step(-1)),
      iconButton("right", "Next failed frame", step(1)),
      el("b", { "data-frame": current }, `Frame ${whole(current)} of ${whole(first + coverage.frame_count - 1)}`),
      shown?.seconds !== undefined && el("span.quiet", null, `${shown.seconds.toFixed(2)} s`),
      codes.map((code) => el("span.tag", null, code)),
      el("span.spacer"),
      states.map((state) => el("span.state", null, el(`i.${state}`), state)),
    ),
    el(
      "div.lanes",
      null,
      track(
        coverage.status,
        "All frames",
        coverage.exposures.map((range) => span("uncovered", range, range.codes.join(", "))),
        `${whole(coverage.failed_frames.length)}/${whole(coverage.frame_count)}`,
      ),
      coverage.targets.map(targetTrack),
    ),
    coverage.exposures.length > 0 && el("div.ranges", null, coverage.exposures.map(exposure)),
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

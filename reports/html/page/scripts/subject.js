// What the viewer is given of one artifact, or of one frame of it.

const RINGED_PLACES = 12;
const LEVEL_NOTES = {
  none: "No picture: the evidence level is none, which shows only outlines. `--evidence crops` or `full` adds pixels.",
  crops: "The evidence level is crops, which shows only the places that findings point at.",
};

function encloses(outer, inner) {
  return [0, 1].every((axis) => outer[axis] <= inner[axis] && outer[axis + 2] >= inner[axis + 2]);
}

function placeRings(places, level) {
  const ringed = places.filter((place) => place.failing).slice(0, RINGED_PLACES);
  const inner = ({ bbox }) => ringed.some(({ bbox: outer }) => encloses(outer, bbox) && !encloses(bbox, outer));
  // Failing pixels show themselves, unless they are too few to notice.
  const ring = ({ bbox, painted }) => ({ bbox, color: INK.failing, onlySmall: painted && level === "full" });
  return ringed.filter((place) => !inner(place)).map(ring);
}

/** The worst pixel, unless it is no part of what failed: under drift it is mostly a codec's ringing. */
function firstSight(edit, places) {
  const failing = places.filter((place) => place.failing);
  const worst = edit?.worst_pixel;
  const isAt = ({ bbox }) => worst && encloses(bbox, [worst.x, worst.y, worst.x + 1, worst.y + 1]);
  const drifts = edit?.contract.max_local_change !== undefined;
  if (failing.length > 0 && (drifts || !failing.some(isAt))) return { place: failing[0].bbox };
  return { pixel: worst && !drifts ? [worst.x, worst.y] : undefined };
}

function subjectOf(page, { attempt, boundary }, number, changes) {
  const result = page.case.attempts[attempt].boundaries[boundary];
  const { edit, coverage } = result;
  const exhibit = page.exhibits[attempt][boundary];
  const frameOf = (one) => one.frames.find(({ frame }) => frame === number);
  const viewOf = (one) => (coverage ? frameOf(one)?.view : one.view) ?? {};
  const view = viewOf(exhibit);
  const fits = ({ view: { candidate } }) =>
    candidate?.patches.length > 0 &&
    candidate.width === view.candidate?.width &&
    candidate.height === view.candidate.height;
  const earlier = page.exhibits[attempt]
    .slice(0, boundary)
    .map((one, at) => ({ view: viewOf(one), name: page.case.fixture.boundaries[at].name }));
  const inBase = page.base?.exhibits[result.boundary];
  const rivals = {
    previous: earlier.findLast(fits),
    base: inBase && [{ view: viewOf(inBase), name: page.base.name }].find(fits),
  };
  const unpictured =
    coverage &&
    !view.candidate &&
    page.level !== "none" &&
    `Frame ${whole(number)} has no picture here: only the worst few frames carry one. ` +
      "The command under “Export the exact files” gives the whole video.";
  const measured = edit ?? coverage;
  const unnumbered = exhibit.places.filter(({ bbox }) => !changes.some((one) => String(one.bbox) === String(bbox)));
  return {
    view,
    edit,
    name: result.boundary,
    sourceName: coverage ? "reference" : "source",
    isCoverage: Boolean(coverage),
    size: measured && [measured.width, measured.height],
    rivals: new Map(Object.entries(rivals).filter(([, rival]) => rival)),
    rings: [...frameRings(frameOf(exhibit)), ...placeRings(unnumbered, page.level), ...changeRings(changes)],
    ...firstSight(edit, exhibit.places),
    note:
      exhibit.view.note || unpictured || (measured || overview.kind === "run" ? LEVEL_NOTES[page.level] : undefined),
  };
}

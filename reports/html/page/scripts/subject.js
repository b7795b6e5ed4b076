// What the viewer is given of one artifact, or of one frame of it.

import { changeRings } from "./crops.js";
import { INK } from "./painting.js";
import { state } from "./session.js";
import { whole } from "./wording.js";

/** @import { Box, Point, Ring, Subject } from "./types.js" */

const RINGED_PLACES = 12;
/** @type {Record<string, string>} */
const LEVEL_NOTES = {
  none: "No picture: the evidence level is none, which shows only outlines. `--evidence crops` or `full` adds pixels.",
  crops: "The evidence level is crops, which shows only the places that findings point at.",
};

/** @param {Box} outer @param {Box} inner */
function encloses(outer, inner) {
  return [0, 1].every((axis) => outer[axis] <= inner[axis] && outer[axis + 2] >= inner[axis + 2]);
}

/** @param {Data.Place[]} places */
function failingPlaces(places) {
  return places.flatMap(({ bbox, failing, painted }) => (bbox && failing ? { bbox, painted } : []));
}

/** @param {Data.Place[]} places @param {string} level @returns {Ring[]} */
function placeRings(places, level) {
  const ringed = failingPlaces(places).slice(0, RINGED_PLACES);
  return ringed
    .filter(({ bbox }) => !ringed.some(({ bbox: outer }) => encloses(outer, bbox) && !encloses(bbox, outer)))
    .map(({ bbox, painted }) => ({ bbox, color: INK.failing, onlySmall: painted && level === "full" })); // failing pixels show themselves
}

/**
 * The result's own pixel, unless that is no part of what failed.
 * @param {Point | undefined} pixel
 * @param {Data.Place[]} places
 */
function firstSight(pixel, places) {
  const failing = failingPlaces(places);
  const holds = pixel && failing.some(({ bbox }) => encloses(bbox, [...pixel, pixel[0] + 1, pixel[1] + 1]));
  return failing.length > 0 && !holds ? { place: failing[0].bbox } : { pixel };
}

/**
 * `number` is a frame's, in a video. `loading` says that its picture is on its way.
 * @param {Data.CasePage} page
 * @param {{ attempt: number, boundary: number }} chosen
 * @param {number | undefined} number
 * @param {Data.Place[]} changes
 * @param {boolean} loading
 * @returns {Subject}
 */
export function subjectOf(page, { attempt, boundary }, number, changes, loading) {
  const name = page.case.attempts[attempt].boundaries[boundary].boundary;
  const [exhibit, reading] = [page.exhibits[attempt][boundary], page.readings[attempt][boundary] ?? undefined];
  /** @param {Data.Exhibit} one */
  const frameOf = (one) => one.frames.find(({ frame }) => frame === number);
  /** @param {Data.Exhibit} one */
  const viewOf = (one) => (number ? frameOf(one)?.view : one.view) ?? {};
  const view = viewOf(exhibit);
  /** @param {{ view: Data.View }} rival */
  const fits = ({ view: { candidate } }) =>
    candidate?.patches.length &&
    candidate.width === view.candidate?.width &&
    candidate.height === view.candidate.height;
  const earlier = page.exhibits[attempt]
    .slice(0, boundary)
    .map((one, at) => ({ view: viewOf(one), name: page.case.fixture.boundaries[at].name }));
  const inBase = page.base?.exhibits[name];
  /** @type {Subject["rivals"]} */
  const rivals = new Map();
  for (const rival of earlier.filter(fits)) rivals.set("previous", rival);
  if (page.base && inBase && fits({ view: viewOf(inBase) }))
    rivals.set("base", { view: viewOf(inBase), name: page.base.name });
  const lacks = frameOf(exhibit) ? page.level !== "none" && !view.candidate && "picture" : "picture and no boxes";
  const unpictured =
    number &&
    lacks &&
    (loading
      ? `Loading frame ${whole(number)}…`
      : `Frame ${whole(number)} has no ${lacks} here. \`pixelfence ui\` shows any frame that the evidence level allows.`);
  const drawn = frameOf(exhibit)?.rings.map((ring) => ({ ...ring, color: INK[ring.ink] })) ?? [];
  const unnumbered = exhibit.places.filter((place) => !place.number);
  return {
    view,
    reading,
    name,
    rivals,
    rings: [...drawn, ...placeRings(unnumbered, page.level), ...changeRings(changes)],
    ...firstSight(reading?.pixel, exhibit.places),
    note: exhibit.view.note || unpictured || (reading || state.grid ? LEVEL_NOTES[page.level] : undefined),
  };
}

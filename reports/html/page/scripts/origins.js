// Where each fault of an attempt was born.

import { el } from "./dom.js";
import { folded, prose, STATUSES } from "./widgets.js";
import { counted, words } from "./wording.js";

/** @import { Box } from "./types.js" */

const SHOWN_ORIGINS = 2;

/** @param {Data.Origin} origin */
function originPlace({ boundary, range }) {
  return range ? `after ${range.after ?? "the source"}, by ${range.by}` : `at ${boundary}`;
}

/** @param {Data.Hint} hint */
export function likelyCause(hint) {
  return el("span", el("b", `Likely cause: ${words(hint.cause)}. `), prose(hint.next_step));
}

/** @param {Data.Attempt} attempt @param {Data.Origin} origin */
function birthplace(attempt, origin) {
  return attempt.boundaries.findIndex(({ boundary }) => boundary === (origin.boundary ?? origin.range?.by));
}

/**
 * Where the lasting fault was born; else the worst boundary, and the last among equals.
 * @param {Data.Attempt} [attempt]
 */
export function tellingBoundary(attempt) {
  if (!attempt) return 0;
  const origin = attempt.origins.find((one) => one.healed_at === undefined) ?? attempt.origins[0];
  if (origin) return birthplace(attempt, origin);
  const lasts = STATUSES.map((status) => attempt.boundaries.findLastIndex((one) => one.status === status));
  return lasts.find((at) => at >= 0) ?? 0;
}

/**
 * Those with one cause share a button.
 * @param {Data.Attempt} attempt
 * @param {(boundary: number, frame?: number, box?: Box) => unknown} visit
 */
export function originButtons(attempt, visit) {
  /** @param {Data.Origin[]} group */
  const item = (group) => {
    const [origin] = group;
    const [hint] = origin.hints;
    const boxes = group.flatMap(({ bbox }) => (bbox ? [bbox] : []));
    const around = boxes[0]?.map((_, side) => (side < 2 ? Math.min : Math.max)(...boxes.map((box) => box[side])));
    return el(
      origin.healed_at === undefined ? "button.birth" : "button.birth.mended",
      {
        onclick: () => visit(birthplace(attempt, origin), origin.frames[0], around),
        "data-focus": `origin ${attempt.origins.indexOf(origin)}`,
      },
      el("b", `Born ${originPlace(origin)}`, origin.healed_at !== undefined && `, healed at ${origin.healed_at}`),
      el(
        "span",
        prose(origin.message.endsWith(".") ? origin.message.slice(0, -1) : origin.message),
        group.length > 1 && `, and ${counted(group.length - 1, "more place")}`,
        ". ",
      ),
      hint && likelyCause(hint),
    );
  };
  const groups = Map.groupBy(attempt.origins, (origin) =>
    JSON.stringify([originPlace(origin), origin.healed_at, origin.bbox ? origin.hints[0]?.cause : origin.message]),
  );
  const healedLast = [...groups.values()].sort(
    ([one], [other]) => Number(Boolean(one.healed_at)) - Number(Boolean(other.healed_at)),
  );
  return folded(healedLast.map(item), SHOWN_ORIGINS, "origin");
}

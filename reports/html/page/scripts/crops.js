// What changed in a case that has no mask: each change before and after, under its number.

import { placeDetail } from "./details.js";
import { el } from "./dom.js";
import { loadLayer, thumbnail } from "./loading.js";
import { contextOf, INK } from "./painting.js";
import { Pane } from "./pane.js";
import { viewerSettings } from "./stage.js";
import { card, chip, icon } from "./widgets.js";
import { counted, whole } from "./wording.js";

/** @import { Box, Child, Ring } from "./types.js" */

const SHOWN_CROPS = 40;
const CROP_SIZE = [132, 92]; // two of them fill the side column
const CROP_ZOOM = 6;

/** @param {Data.Place[]} changes @returns {Ring[]} */
export function changeRings(changes) {
  return changes
    .slice(0, SHOWN_CROPS)
    .flatMap(({ bbox, number }) =>
      bbox ? { bbox, color: INK.strict, legend: "change", label: String(number), labelInside: true } : [],
    )
    .reverse();
}

/** @param {HTMLCanvasElement} canvas @param {Box} box @param {Data.Layer} [picture] @param {Data.Layer} [lost] */
async function drawCrop(canvas, [left, top, right, bottom], picture, lost) {
  const [width, height] = CROP_SIZE;
  const [shown, missing] = await Promise.all([picture, lost].map(loadLayer));
  [canvas.width, canvas.height] = CROP_SIZE.map((side) => side * devicePixelRatio);
  const context = contextOf(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  const zoom = Math.min((0.85 * width) / (right - left), (0.85 * height) / (bottom - top), CROP_ZOOM);
  const pane = new Pane(context, [0, 0, width, height], { x: (left + right) / 2, y: (top + bottom) / 2, zoom });
  pane.picture(shown, viewerSettings.backdrop, missing);
}

/**
 * `tool` may give each change a control of its own.
 * @param {Data.Place[]} changes
 * @param {Data.View} view
 * @param {(change: Data.Place) => void} visit
 * @param {(change: Data.Place) => Child} tool
 */
export function cropsCard(changes, view, visit, tool) {
  /** @param {Data.Place} change */
  const item = (change) => {
    const { bbox = [], number } = change;
    /** @param {string} name @param {Data.Layer} [picture] @param {Data.Layer} [lost] */
    const crop = (name, picture, lost) => {
      const canvas = el("canvas", { role: "img", "aria-label": `Change ${number}, ${name}` });
      drawCrop(canvas, bbox, picture, lost).catch(() => canvas.remove()); // the viewer says why
      return canvas;
    };
    return el(
      "div.change",
      { "data-number": number },
      el(
        "button.crops",
        { onclick: () => visit(change), title: `Zoom to [${bbox.join(", ")}]`, "data-focus": `crop ${number}` },
        el("b.number", String(number)),
        view.candidate?.patches.length
          ? [crop("before", view.source), icon("right"), crop("after", view.candidate, view.lost)]
          : `[${bbox.join(", ")}]`,
      ),
      el("span.quiet", placeDetail(change)),
      tool(change),
    );
  };
  const more = changes.length - SHOWN_CROPS;
  return (
    changes.length > 0 &&
    card(
      `${counted(changes.length, "change")}, before and after`,
      el("div.changed", changes.slice(0, SHOWN_CROPS).map(item)),
      more > 0 && el("p.quiet", `The ${whole(more)} least are listed only under Places.`),
    )
  );
}

/**
 * What had to survive: the source's crop beside the candidate's, aligned.
 * @param {Data.KeptCrops[]} things
 * @param {(box: Box) => void} visit
 */
export function keptCard(things, visit) {
  /** @param {Data.KeptCrops} thing */
  const item = ({ status, text, bbox, pictures: [before, after] }) =>
    el(
      "div.kept",
      before &&
        el(
          "button.crops",
          { onclick: () => visit(bbox), title: `Zoom to [${bbox.join(", ")}]` },
          thumbnail(before),
          icon("right"),
          thumbnail(after),
        ),
      el("p", chip(status), " ", text),
    );
  return things.length > 0 && card("Kept, before and after", el("div.changed", things.map(item)));
}

// One pixel's samples, read from the decoded arrays and never from a canvas.

import { el } from "./dom.js";
import { sampleAt } from "./loading.js";
import { ZONES } from "./painting.js";
import { figure } from "./wording.js";

/** @import { Layer, Layers, Point, Rival, Subject } from "./types.js" */

const DRIFT_CELL = 4;

/** @param {string} name @param {string} role @param {Layer | undefined} layer @param {Point} point */
function sampleRow(name, role, layer, [x, y]) {
  const samples = sampleAt(layer, x, y);
  if (!layer || !samples) return undefined;
  const peak = 2 ** layer.depth - 1;
  const values = [...samples, peak].slice(0, 4);
  const [red, green, blue, alpha] = values.map((value) => value / peak);
  const color = layer.inks ? "none" : `rgb(${red * 255} ${green * 255} ${blue * 255} / ${alpha})`;
  const form = [layer.inks && "CMYK", layer.depth === 16 && "16-bit"].filter(Boolean).join(" ");
  const swatch = el("span.sample", el("i", { style: { background: color } }));
  const heading = el("th", { title: name }, swatch, name, form && el("small", ` ${form}`));
  return el(
    "tr",
    { "data-samples": role },
    heading,
    values.map((value) => el("td", String(value))),
  );
}

/**
 * The largest difference between two pictures' pixels as they show over black and over white, in 8-bit levels.
 * @param {(Layer | undefined)[]} pictures
 * @param {Point} point
 */
function renderedDelta(pictures, [x, y]) {
  const [first, second] = pictures.map((layer) => {
    const peak = 2 ** (layer?.depth ?? 8) - 1;
    const [red, green, blue, alpha = 1] = sampleAt(layer, x, y)?.map((value) => value / peak) ?? [];
    return [0, 1].flatMap((backdrop) => [red, green, blue].map((value) => value * alpha + backdrop * (1 - alpha)));
  });
  const delta = Math.round(255 * Math.max(...first.map((value, at) => Math.abs(value - second[at]))));
  return Number.isNaN(delta) ? undefined : delta;
}

/**
 * With a `rival` on screen in place of the source, it is read in place of the source.
 * @param {Subject} subject
 * @param {Layers} loaded
 * @param {Rival} [rival]
 * @param {Point} [pixel]
 */
export function inspection(subject, loaded, rival, pixel) {
  const against = rival && {
    source: rival.layers.candidate,
    stored_source: rival.layers.stored_candidate,
    drift: undefined,
  };
  const layers = { ...loaded, ...against };
  const [name, sourceName] = [subject.name, rival?.name ?? "source"];
  if (!layers.source && !layers.candidate) return el("p.quiet", "This report holds no samples of this artifact.");
  if (!pixel) return el("p.quiet", "Point at the picture to read its samples, and click to hold one.");
  const [x, y] = pixel;
  const position = el("b", `x ${x}, y ${y}`);
  const lacking = sampleAt(layers.lost, x, y)?.[0] ? name : sampleAt(rival?.layers.lost, x, y)?.[0] && sourceName;
  if (lacking) return [el("p.position", position), el("p.quiet", `This pixel is missing from ${lacking}.`)];
  const [bits = 0] = sampleAt(layers.zones, x, y) ?? [];
  const zone = ["strict", "requested", "halo", "protected"].find((one) => bits & ZONES[one]);
  const delta = rival ? renderedDelta([layers.source, layers.candidate], pixel) : sampleAt(layers.delta, x, y)?.[0];
  const [drift] = sampleAt(layers.drift, x, y, DRIFT_CELL) ?? [];
  const inks = layers.stored_source?.inks && layers.stored_candidate?.inks; // then the inks are what was compared
  const rows = [
    sampleRow(sourceName, "source", layers.stored_source ?? layers.source, pixel),
    sampleRow(name, "candidate", layers.stored_candidate ?? layers.candidate, pixel),
    !inks && layers.stored_source && sampleRow(`${sourceName}, compared`, "compared source", layers.source, pixel),
    !inks && layers.stored_candidate && sampleRow(`${name}, compared`, "compared candidate", layers.candidate, pixel),
  ].filter(Boolean);
  const form = layers.stored_candidate ? undefined : subject.reading?.samples;
  const channels = [...(inks ? "CMYK" : "RGBA")].map((channel) => el("th", channel));
  return [
    el(
      "p.position",
      position,
      zone && el("span.tag", zone === "strict" ? "strict region" : zone),
      sampleAt(layers.failing, x, y)?.[0] === 1 && el("span.tag.origin", "failing"),
      el("span.spacer"),
      drift !== undefined && el("span", `drift ${figure(drift / 100)}`),
      delta !== undefined && el("b", { "data-delta": delta }, `delta ${delta}`),
    ),
    rows.length > 0
      ? el("table.samples", el("tr", el("th.quiet", form ?? "As stored"), channels), rows)
      : el("p.quiet", "This report holds no samples of this pixel."),
  ];
}

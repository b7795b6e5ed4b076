// Bundles, and the samples in them. bundles.py and layers.py write what this reads.

import { el, embedded } from "./dom.js";

/** @import { Layer, LayerName, Layers, Patch } from "./types.js" */

const KEPT_BYTES = 400e6; // of decoded samples and their canvases
/** @type {LayerName[]} */
const LAYERS = [
  "source",
  "candidate",
  "stored_source",
  "stored_candidate",
  "zones",
  "delta",
  "failing",
  "drift",
  "lost",
];
/** @type {Map<number, string[] | Promise<string[]>>} */
export const bundles = new Map();
/** @type {Map<string, { patch: Promise<Patch>, bytes: number }>} */
const decoded = new Map();
/** @type {Map<number, string[]>} */
const arrived = new Map();
/** @type {WeakMap<Element, (frame: Element) => Promise<string | null>>} */
const thumbnailLoaders = new WeakMap();

Object.assign(window, { pixelfenceBundle: arrived.set.bind(arrived) });

/** @param {number} number @returns {Promise<string[]>} */
function fetchBundle(number) {
  const folder = document.documentElement.dataset.folder;
  if (!folder) return Promise.resolve(embedded(`bundle-${number}`));
  return new Promise((resolve, reject) => {
    const script = el("script", { src: `${encodeURIComponent(folder)}/${number}.js` });
    script.onload = script.onerror = () => {
      script.remove();
      const texts = arrived.get(number);
      if (texts) resolve(texts);
      else reject(new Error(`${folder}/${number}.js could not be read. Keep the folder ${folder} beside this file.`));
      arrived.delete(number);
    };
    document.head.append(script);
  });
}

/** @param {number[]} reference */
export async function loadText([number, position]) {
  const texts = bundles.get(number) ?? fetchBundle(number);
  bundles.set(number, texts);
  return (await texts)[position];
}

/** @param {number[]} reference @param {string} [type] */
export async function loadBlob(reference, type) {
  const text = atob(await loadText(reference));
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Blob([bytes], { type });
}

/** @param {Data.Layer} layer @param {Data.Patch} patch @returns {Promise<Patch>} */
async function decodePatch(layer, { box, step, data, base }) {
  const [columns, rows] = [Math.ceil((box[2] - box[0]) / step), Math.ceil((box[3] - box[1]) / step)];
  const { channels, depth } = layer;
  const under = base && loadPatch(layer, { box, step, data: base });
  const inflated = new Response((await loadBlob(data)).stream().pipeThrough(new DecompressionStream("deflate")));
  const samples = new (depth === 16 ? Uint16Array : Uint8Array)(await inflated.arrayBuffer());
  for (let row = 0, length = columns * channels; row < rows; row++) {
    for (let at = row * length + channels, end = (row + 1) * length; at < end; at++) {
      samples[at] += samples[at - channels];
    }
  }
  if (under) {
    const other = (await under).samples;
    for (let at = 0; at < samples.length; at++) samples[at] += other[at];
  }
  return { box, step, columns, rows, channels, depth, samples, drawn: new Map() };
}

/** @param {Data.Layer} layer @param {Data.Patch} patch */
function loadPatch(layer, patch) {
  const key = JSON.stringify([layer.channels, layer.depth, patch.box, patch.step, patch.data, patch.base]);
  const count = ((patch.box[2] - patch.box[0]) * (patch.box[3] - patch.box[1])) / patch.step ** 2;
  const entry = decoded.get(key) ?? { patch: decodePatch(layer, patch), bytes: count * (layer.channels + 4) };
  decoded.delete(key);
  decoded.set(key, entry);
  let bytes = 0;
  for (const [older, kept] of [...decoded].reverse()) {
    bytes += kept.bytes;
    if (bytes > KEPT_BYTES && kept !== entry) decoded.delete(older);
  }
  return entry.patch;
}

/** @param {Data.Layer} [layer] @returns {Promise<Layer | undefined>} */
export async function loadLayer(layer) {
  if (!layer?.patches.length) return undefined;
  return { ...layer, patches: await Promise.all(layer.patches.map((patch) => loadPatch(layer, patch))) };
}

/**
 * The view's layers with their samples. One of which nothing is carried is undefined.
 * @param {Data.View} view
 * @returns {Promise<Layers>}
 */
export async function loadLayers(view) {
  return Object.fromEntries(await Promise.all(LAYERS.map(async (name) => [name, await loadLayer(view[name])])));
}

/**
 * The samples of one pixel, or undefined where the layer has none finer than `coarsest`.
 * @param {Layer | undefined} layer
 * @param {number} x
 * @param {number} y
 * @param {number} coarsest
 */
export function sampleAt(layer, x, y, coarsest = 1) {
  /** @param {Patch} patch */
  const holds = ({ box, step }) => step <= coarsest && x >= box[0] && x < box[2] && y >= box[1] && y < box[3];
  const patch = layer?.patches.findLast(holds);
  if (!patch) return undefined;
  const [column, row] = [Math.floor((x - patch.box[0]) / patch.step), Math.floor((y - patch.box[1]) / patch.step)];
  const at = (row * patch.columns + column) * patch.channels;
  return [...patch.samples.subarray(at, at + patch.channels)];
}

export const thumbnailWatcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      thumbnailWatcher.unobserve(target);
      thumbnailLoaders
        .get(target)?.(target)
        .then(
          (text) =>
            text
              ? target.append(el("img", { src: `data:image/jpeg;base64,${text}`, alt: "" }))
              : target.classList.add("blank"),
          (error) => target.setAttribute("title", error.message),
        );
    }
  },
  { rootMargin: "400px" },
);

/**
 * Loaded when it scrolls into sight. `load` gives a JPEG in base64, or nothing.
 * @param {(frame: Element) => Promise<string | null>} load
 */
export function lazyThumbnail(load) {
  const frame = el("span.thumbnail");
  thumbnailLoaders.set(frame, load);
  thumbnailWatcher.observe(frame);
  return frame;
}

/** @param {number[]} [reference] */
export function thumbnail(reference) {
  return reference ? lazyThumbnail(() => loadText(reference)) : el("span.thumbnail.blank");
}

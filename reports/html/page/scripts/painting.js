// Turn patches of samples into canvases and outlines. Each is made once and kept with its patch.

import { clamp } from "./clamp.js";

/** @import { Palette, Patch, Samples } from "./types.js" */

// The overlay's colours, which stay apart under the common colour blindnesses.
export const INK = {
  failing: "#ff0080",
  mask: "#00c8ff",
  halo: "#8fe3c0",
  strict: "#ffdc00",
  doubt: "#ff9d2e",
  good: "#2fd6a2",
  plain: "#ffffff",
};
/** @type {Record<string, number>} */
export const ZONES = { requested: 1, halo: 2, strict: 4, protected: 8 };
const LOST = [
  [38, 42, 51, 255],
  [96, 103, 120, 255],
];
export const HEAT = [
  [40, 20, 110],
  [150, 40, 130],
  [235, 90, 60],
  [252, 190, 50],
  [255, 255, 200],
];
export const BELOW_LIMIT = [
  [8, 12, 24],
  [20, 70, 120],
  [60, 160, 180],
];
export const ABOVE_LIMIT = [
  [255, 220, 0],
  [255, 0, 128],
];

/** @template Made @param {Patch} patch @param {string} key @param {() => Made} make */
function once(patch, key, make) {
  if (!patch.drawn.has(key)) patch.drawn.set(key, make());
  return /** @type {Made} */ (patch.drawn.get(key));
}

/** @param {HTMLCanvasElement} canvas */
export function contextOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/** @param {number} columns @param {number} rows @param {(rgba: Uint8ClampedArray) => void} paint */
export function canvasOf(columns, rows, paint) {
  const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
  const image = new ImageData(columns, rows);
  paint(image.data);
  contextOf(canvas).putImageData(image, 0, 0);
  return canvas;
}

/** @param {Patch} patch */
export function pictureCanvas(patch) {
  const { samples, channels } = patch;
  const scale = patch.depth === 16 ? 1 / 257 : 1;
  return once(patch, "picture", () =>
    canvasOf(patch.columns, patch.rows, (rgba) => {
      for (let from = 0, to = 0; to < rgba.length; from += channels, to += 4) {
        rgba[to] = samples[from] * scale;
        rgba[to + 1] = samples[from + 1] * scale;
        rgba[to + 2] = samples[from + 2] * scale;
        rgba[to + 3] = channels === 4 ? samples[from + 3] * scale : 255;
      }
    }),
  );
}

/**
 * The largest of each block, so that one bad pixel stays on screen however far the view is zoomed out.
 * @param {Patch} patch
 * @param {number} block
 * @returns {Samples}
 */
function pooled(patch, block) {
  if (block === 1) return patch;
  return once(patch, `pooled ${block}`, () => {
    const finer = pooled(patch, block / 2);
    const [columns, rows] = [Math.ceil(finer.columns / 2), Math.ceil(finer.rows / 2)];
    const samples = new (patch.depth === 16 ? Uint16Array : Uint8Array)(columns * rows);
    for (let y = 0, from = 0; y < finer.rows; y++) {
      for (let x = 0, row = (y >> 1) * columns; x < finer.columns; x++, from++) {
        if (finer.samples[from] > samples[row + (x >> 1)]) samples[row + (x >> 1)] = finer.samples[from];
      }
    }
    return { columns, rows, samples };
  });
}

/** @param {Patch} patch @param {Palette} palette @param {number} block */
export function mapCanvas(patch, palette, block) {
  return once(patch, `${palette.name} ${block}`, () => {
    const { columns, rows, samples } = pooled(patch, block);
    const colors = new Uint8ClampedArray(4 * 2 ** patch.depth);
    for (let value = 0; value < 2 ** patch.depth; value++) colors.set(palette.color(value), 4 * value);
    const packed = new Uint32Array(colors.buffer);
    return canvasOf(columns, rows, (rgba) => {
      const pixels = new Uint32Array(rgba.buffer);
      for (let at = 0; at < pixels.length; at++) pixels[at] = packed[samples[at]];
    });
  });
}

/** @param {number[][]} stops @param {number} share */
function ramp(stops, share) {
  const along = clamp(share, 0, 1) * (stops.length - 1);
  const first = Math.min(Math.floor(along), stops.length - 2);
  return [...stops[first].map((low, channel) => low + (stops[first + 1][channel] - low) * (along - first)), 255];
}

/** @type {Palette} */
export const FAILING = { name: "failing", color: (value) => (value ? [255, 0, 128, 215] : [0, 0, 0, 0]) };

/**
 * Opaque stripes over what a picture lacks, so that neither its stand-in nor a plain colour is taken for content.
 * @param {Patch} patch
 */
export function lostCanvas(patch) {
  const { samples, columns, rows } = patch;
  const stripe = Math.ceil(Math.max(columns, rows) / 120);
  return once(patch, "lost", () =>
    canvasOf(columns, rows, (rgba) => {
      for (let at = 0; at < samples.length; at++) {
        if (samples[at]) rgba.set(LOST[Math.floor(((at % columns) + Math.floor(at / columns)) / stripe) % 2], 4 * at);
      }
    }),
  );
}

/**
 * No change is black, and the least change is not.
 * @param {number} gain
 * @returns {Palette}
 */
export function differencePalette(gain) {
  return { name: `gain ${gain}`, color: (delta) => (delta ? ramp(HEAT, (delta * gain) / 255) : [0, 0, 0, 255]) };
}

/** @param {number} limit @returns {Palette} */
export function driftPalette(limit) {
  /** @param {number} hundredths */
  const color = (hundredths) => {
    const share = hundredths / 100 / limit;
    return share > 1 ? ramp(ABOVE_LIMIT, share - 1) : ramp(BELOW_LIMIT, share);
  };
  return { name: `drift ${limit}`, color };
}

/**
 * Along the pixel edges where any of `bits` begins or ends, in the picture's coordinates.
 * @param {Patch} patch
 * @param {number} bits
 */
export function outlineOf(patch, bits) {
  return once(patch, `outline ${bits}`, () => {
    const { samples, columns, rows, box, step } = patch;
    const path = new Path2D();
    /** @param {number} x0 @param {number} y0 @param {number} x1 @param {number} y1 */
    const line = (x0, y0, x1, y1) => {
      path.moveTo(box[0] + x0 * step, box[1] + y0 * step);
      path.lineTo(box[0] + x1 * step, box[1] + y1 * step);
    };
    const tops = new Int32Array(columns).fill(-1); // where each open vertical edge began
    for (let y = 0; y < rows; y++) {
      let left = -1;
      for (let x = 0, at = y * columns; x < columns; x++, at++) {
        const outside = !(samples[at] & bits);
        const above = y > 0 && outside !== !(samples[at - columns] & bits);
        const beside = x > 0 && outside !== !(samples[at - 1] & bits);
        if (above !== left >= 0) {
          if (!above) line(left, y, x, y);
          left = above ? x : -1;
        }
        if (beside !== tops[x] >= 0) {
          if (!beside) line(x, tops[x], x, y);
          tops[x] = beside ? y : -1;
        }
      }
      if (left >= 0) line(left, y, columns, y);
    }
    for (const [x, top] of tops.entries()) if (top >= 0) line(x, top, x, rows);
    return path;
  });
}

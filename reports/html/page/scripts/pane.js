// Draw layers, outlines and boxes into one rectangle of the stage, through the shared camera.

import { canvasOf, lostCanvas, mapCanvas, outlineOf, pictureCanvas } from "./painting.js";

/** @import { Box, Camera, Layer, Palette, Patch, Rectangle, Ring } from "./types.js" */

const GRID_ZOOM = 14; // from here, lines between pixels help more than they hide
export const SMALL_PLACE = 14; // screen pixels: a smaller place gets a wider ring
const ROOMY_PLACE = 100; // screen pixels: in a smaller place, a label would hide what it marks
const CHEQUER = 8;

export class Pane {
  /**
   * `camera` is the picture's point at the rectangle's centre, and a zoom.
   * @param {CanvasRenderingContext2D} context
   * @param {Rectangle} rectangle
   * @param {Camera} camera
   */
  constructor(context, rectangle, camera) {
    const [x, y, width, height] = rectangle;
    /** @param {number} value */
    const snap = (value) => Math.round(value * devicePixelRatio) / devicePixelRatio;
    this.context = context;
    this.rectangle = rectangle;
    this.zoom = camera.zoom;
    this.left = snap(x + width / 2 - camera.x * camera.zoom);
    this.top = snap(y + height / 2 - camera.y * camera.zoom);
  }

  /** @param {number} x @param {number} y */
  toPicture(x, y) {
    return [(x - this.left) / this.zoom, (y - this.top) / this.zoom];
  }

  /** @param {Box} box @returns {Rectangle} */
  onScreen([left, top, right, bottom]) {
    const { zoom } = this;
    return [this.left + left * zoom, this.top + top * zoom, (right - left) * zoom, (bottom - top) * zoom];
  }

  /** @param {Rectangle} rectangle @param {() => void} draw */
  within(rectangle, draw) {
    const { context } = this;
    context.save();
    context.beginPath();
    context.rect(...rectangle);
    context.clip();
    draw();
    context.restore();
  }

  /** @param {Box} box @param {string | CanvasPattern} style */
  fill(box, style) {
    this.context.fillStyle = style;
    this.context.fillRect(...this.onScreen(box));
  }

  /** @param {string} name */
  backdrop(name) {
    if (name !== "chequered") return name;
    const tile = canvasOf(2 * CHEQUER, 2 * CHEQUER, (rgba) => {
      for (let at = 0; at < rgba.length / 4; at++) {
        const shade = at % (2 * CHEQUER) < CHEQUER === at < 2 * CHEQUER ** 2 ? 255 : 200;
        rgba.set([shade, shade, shade, 255], 4 * at);
      }
    });
    return this.context.createPattern(tile, "repeat") ?? "white";
  }

  /** @param {Patch} patch @param {HTMLCanvasElement} canvas @param {number} step @param {boolean} smooth */
  patch(patch, canvas, step, smooth) {
    const [left, top] = patch.box;
    Object.assign(this.context, { imageSmoothingEnabled: smooth, imageSmoothingQuality: "high" });
    const covered = this.onScreen([left, top, left + canvas.width * step, top + canvas.height * step]);
    this.within(this.onScreen(patch.box), () => this.context.drawImage(canvas, ...covered));
  }

  /** @param {Layer | undefined} layer @param {string} backdrop @param {Layer} [lost] */
  picture(layer, backdrop, lost) {
    for (const patch of layer?.patches ?? []) {
      if (patch.channels === 4) this.fill(patch.box, this.backdrop(backdrop));
      this.patch(patch, pictureCanvas(patch), patch.step, this.zoom * devicePixelRatio * patch.step < 1.5);
    }
    this.eachPatch(lost, (patch) => this.patch(patch, lostCanvas(patch), patch.step, false));
  }

  /** @param {Box} box */
  dim(box) {
    this.context.globalCompositeOperation = "saturation";
    this.fill(box, "gray");
    this.context.globalCompositeOperation = "source-over";
    this.fill(box, "rgb(10 12 18 / 0.35)");
  }

  /**
   * Each patch is drawn only where no later one lies, since maps and outlines do not hide what is under them.
   * @param {Layer | undefined} layer
   * @param {(patch: Patch) => void} draw
   */
  eachPatch(layer, draw) {
    const { context } = this;
    layer?.patches.forEach((patch, index) => {
      context.save();
      for (const later of layer.patches.slice(index + 1)) {
        context.beginPath();
        context.rect(...this.rectangle);
        context.rect(...this.onScreen(later.box));
        context.clip("evenodd");
      }
      draw(patch);
      context.restore();
    });
  }

  /** @param {Layer | undefined} layer @param {Palette} palette */
  map(layer, palette) {
    this.eachPatch(layer, (patch) => {
      const block = 2 ** Math.max(0, Math.ceil(-Math.log2(this.zoom * devicePixelRatio * patch.step)));
      this.patch(patch, mapCanvas(patch, palette, block), patch.step * block, false);
    });
  }

  /** @param {Layer | undefined} layer @param {number} bits @param {string} color */
  outline(layer, bits, color) {
    const { context, zoom } = this;
    this.eachPatch(layer, (patch) => {
      context.transform(zoom, 0, 0, zoom, this.left, this.top);
      context.lineCap = "square";
      for (const [strokeStyle, width] of Object.entries({ "rgb(0 0 0 / 0.4)": 2.5, [color]: 1.25 })) {
        Object.assign(context, { strokeStyle, lineWidth: width / zoom });
        context.stroke(outlineOf(patch, bits));
      }
    });
  }

  /** @param {number[]} size */
  grid([width, height]) {
    if (this.zoom < GRID_ZOOM) return;
    const { context, zoom } = this;
    const [x, y, across, down] = this.rectangle;
    const [left, top] = this.toPicture(x, y).map(Math.floor);
    context.fillStyle = "rgb(128 128 128 / 0.25)";
    this.within(this.onScreen([0, 0, width, height]), () => {
      for (let at = this.left + left * zoom; at < x + across; at += zoom) context.fillRect(at, y, 1, down);
      for (let at = this.top + top * zoom; at < y + down; at += zoom) context.fillRect(x, at, across, 1);
    });
  }

  /**
   * Outside the box, so that it hides nothing of what was measured.
   * @param {Ring} ring
   */
  ring({ bbox, color, label, labelInside, dashed, gap, onlySmall }) {
    const { context } = this;
    const [x, y, width, height] = this.onScreen(bbox);
    if (onlySmall && Math.max(width, height) > SMALL_PLACE) return;
    gap ??= Math.max(3, (SMALL_PLACE - Math.max(width, height)) / 2);
    context.setLineDash(dashed ? [5, 4] : []);
    for (const [style, lineWidth] of [
      ["rgb(0 0 0 / 0.55)", 3.5],
      [color, 1.5],
    ]) {
      Object.assign(context, { strokeStyle: style, lineWidth });
      context.strokeRect(x - gap, y - gap, width + 2 * gap, height + 2 * gap);
    }
    context.setLineDash([]);
    if (label)
      this.tag(
        label,
        x - gap - 1,
        labelInside && Math.min(width, height) > ROOMY_PLACE ? y - gap - 1 : y + height + gap + 3,
        color,
        "#0b0d12",
      );
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {string} background
   * @param {string} color
   * @param {boolean} rightAligned
   */
  tag(text, x, y, background = "rgb(11 13 18 / 0.8)", color = "#fff", rightAligned = false) {
    const { context } = this;
    context.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;
    const shown = text.length > 32 ? `${text.slice(0, 31)}…` : text;
    const width = context.measureText(shown).width + 12;
    const left = rightAligned ? x - width : x;
    context.fillStyle = background;
    context.beginPath();
    context.roundRect(left, y, width, 19, 4);
    context.fill();
    context.fillStyle = color;
    context.fillText(shown, left + 6, y + 13.5);
  }
}

// The canvas: one camera for every view, moved by wheel, drag, pinch and keys.

import { clamp } from "./clamp.js";
import { el } from "./dom.js";
import { contextOf, FAILING, INK, ZONES } from "./painting.js";
import { Pane } from "./pane.js";

/** @import { Box, Camera, Pen, Point, Rectangle, Ring, Scene } from "./types.js" */

const MOST_ZOOM = 64;
const PLACE_ZOOM = 24; // a single pixel is framed with its neighbours
const BLINK_MILLISECONDS = 500;
const WIPE_GRIP = 14;
const DRAG_SLACK = 4;

/** @type {Scene} What stands in while there is nothing to draw. */
const NO_SCENE = {
  mode: "",
  layers: {},
  before: {},
  names: [],
  size: [1, 1],
  key: "",
  palette: FAILING,
  rings: [],
  outlines: {},
};

export const viewerSettings = { backdrop: "chequered", outlines: true }; // kept from case to case

export class Stage {
  scene = NO_SCENE;
  /** @type {Map<string, Camera>} */
  cameras = new Map();
  /** @type {Camera | undefined} From the address, until there is a scene for it. */
  linked;
  /** @type {Map<number, Point>} */
  pointers = new Map();
  gesture = { start: [0, 0], wiping: false, moved: false };
  wipe = 0.5;
  held = false;
  flipped = false;
  /** @type {number | undefined} */
  pending;
  /** @type {Pen | undefined} */
  pen;
  /** @type {Box | undefined} */
  sketch;
  /** @type {Box | undefined} */
  selected;
  /** @type {Point | undefined} */
  pinned;
  /** @type {Ring[]} */
  marks = [];

  /**
   * The callbacks hear of the pixel under the pointer, a click, and each drawing.
   * @param {(pixel?: Point) => void} onHover
   * @param {(pixel?: Point) => void} onPick
   * @param {(camera: Camera) => void} onDraw
   */
  constructor(onHover, onPick, onDraw) {
    this.onHover = onHover;
    this.onPick = onPick;
    this.onDraw = onDraw;
    /** @type {HTMLCanvasElement} */
    this.canvas = el("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": "The picture. Arrow keys move the inspected pixel; with Shift they pan.",
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.move(event),
      onpointerup: (event) => this.release(event),
      onpointercancel: (event) => this.pointers.delete(event.pointerId),
      onpointerleave: () => onHover(undefined),
      ondblclick: (event) => this.zoomBy(2, this.point(event)),
    });
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.watcher = new ResizeObserver(() => this.draw());
    this.watcher.observe(this.canvas);
    this.timer = setInterval(() => this.scene.mode === "blink" && this.flip(), BLINK_MILLISECONDS);
  }

  close() {
    clearInterval(this.timer);
    this.watcher.disconnect();
    this.scene = NO_SCENE;
  }

  get isEmpty() {
    return this.scene === NO_SCENE;
  }

  /** Flipping by hand stops the clock. */
  flip(byHand = false) {
    this.held ||= byHand;
    if (!byHand && (this.held || matchMedia("(prefers-reduced-motion: reduce)").matches)) return;
    this.flipped = !this.flipped;
    this.draw();
  }

  /** @param {Scene} [scene] */
  show(scene) {
    this.scene = scene ?? NO_SCENE;
    if (scene && this.linked) [this.camera, this.linked] = [this.linked, undefined];
    this.draw();
  }

  /** @returns {Rectangle[]} */
  get rectangles() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (this.scene.mode !== "side") return [[0, 0, width, height]];
    const [across, down] = this.scene.size;
    const stacked = Math.min(width / across, height / 2 / down) > Math.min(width / 2 / across, height / down) * 1.2;
    const [half, halfDown] = [Math.floor(width / 2) - 1, Math.floor(height / 2) - 1];
    return stacked
      ? [
          [0, 0, width, halfDown],
          [0, height - halfDown, width, halfDown],
        ]
      : [
          [0, 0, half, height],
          [width - half, 0, half, height],
        ];
  }

  /** @param {Box} box @param {number} share @param {number} most */
  cameraOn([left, top, right, bottom], share, most) {
    const [, , width, height] = this.rectangles[0];
    const zoom = Math.min((share * width) / (right - left), (share * height) / (bottom - top), most);
    return { x: (left + right) / 2, y: (top + bottom) / 2, zoom: zoom > 3 ? Math.floor(zoom) : zoom };
  }

  get fitted() {
    return this.cameraOn([0, 0, ...this.scene.size], 0.96, MOST_ZOOM);
  }

  /** One for each size of picture, so that it survives a change of view, boundary, attempt or frame. */
  get camera() {
    return this.cameras.get(this.scene.key) ?? this.fitted;
  }

  /** @param {Camera} camera */
  set camera({ x, y, zoom }) {
    const [width, height] = this.scene.size;
    this.cameras.set(this.scene.key, { x: clamp(x, 0, width), y: clamp(y, 0, height), zoom });
    this.draw();
  }

  get isFitted() {
    return !this.cameras.has(this.scene.key);
  }

  /** The camera as an address has it: the point in the middle, and the zoom. */
  get link() {
    const camera = this.linked ?? this.cameras.get(this.scene.key);
    return camera && [camera.x.toFixed(2), camera.y.toFixed(2), camera.zoom.toPrecision(4)].map(Number).join("_");
  }

  /** @param {string | null} text */
  follow(text) {
    const [x, y, zoom] = (text ?? "").split("_").map(Number);
    if (Number.isFinite(x + y) && zoom > 0) this.linked = { x, y, zoom: Math.min(zoom, MOST_ZOOM) };
  }

  fit() {
    this.cameras.delete(this.scene.key);
    this.draw();
  }

  /** @param {Box} box */
  frame(box) {
    if (this.isEmpty) return;
    const camera = this.cameraOn(box, 0.6, PLACE_ZOOM);
    if (camera.zoom > this.fitted.zoom) this.camera = camera;
    else this.fit();
  }

  /** @param {number} across @param {number} down */
  pan(across, down) {
    const { x, y, zoom } = this.camera;
    this.camera = { x: x + across / zoom, y: y + down / zoom, zoom };
  }

  /**
   * The picture's point under `anchor` stays there.
   * @param {number} factor
   * @param {Point} [anchor]
   */
  zoomBy(factor, anchor) {
    if (this.isEmpty) return;
    const { x, y, zoom } = this.camera;
    const next = clamp(zoom * factor, Math.min(this.fitted.zoom / 2, 1), MOST_ZOOM);
    const [fixedX, fixedY] = anchor ? this.toPicture(anchor) : [x, y];
    this.camera = { x: fixedX + ((x - fixedX) * zoom) / next, y: fixedY + ((y - fixedY) * zoom) / next, zoom: next };
  }

  /** @param {Point} point */
  reveal([x, y]) {
    const [, , width, height] = this.rectangles[0];
    const { camera } = this;
    const hidden =
      Math.abs(x - camera.x) > width / 2 / camera.zoom - 1 || Math.abs(y - camera.y) > height / 2 / camera.zoom - 1;
    if (hidden) this.camera = { ...camera, x: x + 0.5, y: y + 0.5 };
  }

  /** @param {MouseEvent} event */
  point(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** @param {Point} point */
  toPicture([x, y]) {
    const rectangle = this.rectangles.findLast(([left, top]) => x >= left && y >= top) ?? this.rectangles[0];
    return new Pane(contextOf(this.canvas), rectangle, this.camera).toPicture(x, y);
  }

  /** @param {Point} point */
  pixelAt(point) {
    const [x, y] = this.toPicture(point).map(Math.floor);
    return x >= 0 && y >= 0 && x < this.scene.size[0] && y < this.scene.size[1] ? [x, y] : undefined;
  }

  /** @param {Point} point */
  onWipe([x]) {
    return this.scene.mode === "wipe" && !this.pen && Math.abs(x - this.wipe * this.canvas.clientWidth) < WIPE_GRIP;
  }

  /**
   * A plain wheel scrolls the page until the picture has been clicked, so that it never traps a reader.
   * @param {WheelEvent} event
   */
  wheel(event) {
    if (this.isEmpty || !(event.ctrlKey || event.metaKey || document.activeElement === this.canvas)) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 16 : 1);
    this.zoomBy(Math.exp(-clamp(pixels * (event.ctrlKey ? 4 : 1), -120, 120) / 300), this.point(event));
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (this.isEmpty || event.button) return;
    const point = this.point(event);
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, point);
    this.gesture = { start: point, wiping: this.onWipe(point), moved: this.pointers.size > 1 };
  }

  /** @param {PointerEvent} event */
  move(event) {
    if (this.isEmpty) return;
    const [point, last] = [this.point(event), this.pointers.get(event.pointerId)];
    /** @param {Point} from @param {Point} to */
    const distance = (from, to) => Math.hypot(from[0] - to[0], from[1] - to[1]);
    if (!last) {
      this.canvas.classList.toggle("wiping", this.onWipe(point));
      return this.onHover(this.pixelAt(point));
    }
    this.gesture.moved ||= distance(point, this.gesture.start) > DRAG_SLACK;
    if (!this.gesture.moved) return;
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.pointers.set(event.pointerId, point);
    if (other) this.zoomBy(distance(point, other) / (distance(last, other) || 1), other);
    else if (this.gesture.wiping) this.wipeTo(point[0] / this.canvas.clientWidth);
    else if (this.pen) this.sketchTo(point);
    else this.pan(last[0] - point[0], last[1] - point[1]);
  }

  /** @param {PointerEvent} event */
  release(event) {
    if (this.pointers.delete(event.pointerId) && !this.gesture.moved) this.onPick(this.pixelAt(this.point(event)));
    const box = this.sketch;
    this.sketch = undefined;
    if (box && box[0] < box[2] && box[1] < box[3]) this.pen?.onBox(box);
    this.draw();
  }

  /**
   * While there is a `pen`, a drag draws a box and does not pan.
   * @param {Point} point
   */
  sketchTo(point) {
    const { start } = this.gesture;
    const ends = this.toPicture(start).map((from, axis) =>
      [from, from + (point[axis] - start[axis]) / this.camera.zoom].map((at) =>
        clamp(Math.round(at), 0, this.scene.size[axis]),
      ),
    );
    this.sketch = [...ends.map((pair) => Math.min(...pair)), ...ends.map((pair) => Math.max(...pair))];
    this.draw();
  }

  /** @param {number} share */
  wipeTo(share) {
    this.wipe = clamp(share, 0, 1);
    this.draw();
  }

  draw() {
    this.pending ??= requestAnimationFrame(() => {
      this.pending = undefined;
      const { canvas } = this;
      [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
        Math.round(side * devicePixelRatio),
      );
      if (this.isEmpty || !canvas.width) return;
      const context = contextOf(canvas);
      context.scale(devicePixelRatio, devicePixelRatio);
      this.rectangles.forEach((rectangle, index) => {
        const pane = new Pane(context, rectangle, this.camera);
        pane.within(rectangle, () => this.drawPane(pane, index));
      });
      this.onDraw(this.camera);
    });
  }

  /** @param {Pane} pane @param {number} index */
  drawPane(pane, index) {
    const { mode, layers, before, size, names, palette } = this.scene;
    const { backdrop, outlines } = viewerSettings;
    const [x, y, width, height] = pane.rectangle;
    const earlier = (mode === "side" && index === 0) || (mode === "blink" && this.flipped);
    const ground = () => pane.fill([0, 0, ...size], "#262a33");
    ground();
    if (mode === "difference" || mode === "drift") pane.map(mode === "drift" ? layers.drift : layers.delta, palette);
    else if (earlier || !layers.candidate) pane.picture(before.picture, backdrop, before.lost);
    else pane.picture(layers.candidate, backdrop, layers.lost);
    if (mode === "difference" || mode === "drift") pane.picture(undefined, backdrop, layers.lost);
    if (mode === "failing") {
      const patches = layers.candidate?.patches ?? [];
      for (const { box } of patches[0].step === 1 ? patches : patches.slice(0, 1)) pane.dim(box);
      pane.map(layers.failing, palette);
    }
    if (mode === "wipe") {
      pane.within([0, 0, this.wipe * width, height], () => {
        ground();
        pane.picture(before.picture, backdrop, before.lost);
      });
    }
    pane.grid(size);
    if (outlines) {
      if (this.scene.outlines.halo) pane.outline(layers.zones, ZONES.requested | ZONES.halo, INK.halo);
      pane.outline(layers.zones, ZONES.requested, INK.mask);
      if (this.scene.outlines.strict) pane.outline(layers.zones, ZONES.strict, INK.strict);
      for (const ring of this.scene.rings) pane.ring(ring);
    }
    for (const ring of this.marks) pane.ring(ring);
    if (this.sketch && this.pen) pane.ring({ bbox: this.sketch, color: this.pen.color, gap: 0 });
    if (this.selected) pane.ring({ bbox: this.selected, color: INK.plain, dashed: true });
    if (this.pinned && pane.zoom >= 4)
      pane.ring({ bbox: [...this.pinned, ...this.pinned.map((at) => at + 1)], color: INK.plain, gap: 1 });
    if (mode === "wipe") this.drawWipe(pane);
    else if (mode !== "outline") pane.tag(names[earlier || !layers.candidate ? 0 : 1], x + 8, y + 8);
  }

  /** @param {Pane} pane */
  drawWipe(pane) {
    const { context, rectangle } = pane;
    const [x, middle] = [this.wipe * rectangle[2], rectangle[3] / 2];
    Object.assign(context, { fillStyle: "#fff", strokeStyle: "rgb(0 0 0 / 0.6)", lineWidth: 1 });
    context.beginPath();
    context.rect(x - 1, -1, 2, rectangle[3] + 2);
    context.roundRect(x - 6, middle - 18, 12, 36, 6);
    context.stroke();
    context.fill();
    context.fillStyle = "#667";
    for (const offset of [-2, 1]) context.fillRect(x + offset, middle - 7, 1, 14);
    pane.tag(this.scene.names[0], x - 8, 8, undefined, undefined, true);
    pane.tag(this.scene.names[1], x + 8, 8);
  }
}

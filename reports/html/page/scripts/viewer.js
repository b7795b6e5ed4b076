// The stage with its controls, its legend and its inspector.

import { clamp } from "./clamp.js";
import { announce, el, replace } from "./dom.js";
import { inspection } from "./inspector.js";
import { loadLayers, sampleAt } from "./loading.js";
import { ABOVE_LIMIT, BELOW_LIMIT, differencePalette, driftPalette, FAILING, HEAT, INK, ZONES } from "./painting.js";
import { messageOf } from "./session.js";
import { Stage, viewerSettings } from "./stage.js";
import { checkbox, choice, iconButton, prose } from "./widgets.js";
import { figure } from "./wording.js";

/** @import { Box, Camera, Layers, Point, Rival, Scene, Subject } from "./types.js" */

export const MODES = {
  failing: "Failing pixels",
  wipe: "Wipe",
  blink: "Blink",
  side: "Side by side",
  difference: "Difference",
  drift: "Drift score",
};
/** @type {Record<string, string>} */
const UNAVAILABLE = {
  failing: "No pixel fails here",
  difference: "Nothing was measured here",
  drift: "Needs a contract with max_local_change",
};
export const BACKDROPS = ["chequered", "black", "white"];
const PAIRED_MODES = ["wipe", "blink", "side"];
const GAINS = [1, 2, 4, 8, 16, 32, 64, 255];
const PAN_STEP = 60;

export class Viewer {
  /** @type {Subject | undefined} */
  subject;
  /** @type {Subject | undefined} */
  loading;
  /** @type {Layers} */
  layers = {};
  /** @type {Rival | undefined} */
  loadedRival;
  /** @type {string | undefined} */
  note;
  /** @type {number | undefined} */
  gain;
  /** @type {string | undefined} */
  drawnLink;
  picked = false;
  toolbar = el("div.toolbar");
  legend = el("div.legend");
  message = el("p.message");
  inspector = el("div.inspector");
  reason = el("p.reason");

  /**
   * `onChange` hears of whatever an address holds; its argument says that more may follow at once.
   * @param {URLSearchParams} link
   * @param {(soon?: boolean) => void} onChange
   * @param {(pixel?: Point) => void} onPick
   */
  constructor(link, onChange, onPick) {
    this.wanted = link.get("view") ?? "";
    this.against = link.get("against") ?? "";
    this.onChange = onChange;
    this.stage = new Stage(
      (pixel) => this.inspect(pixel),
      onPick,
      (camera) => this.drawn(camera),
    );
    this.zoomLabel = el("button.zoom", {
      title: "Show at 100%",
      onclick: () => this.stage.zoomBy(1 / this.stage.camera.zoom),
    });
    this.stage.follow(link.get("zoom"));
    this.stage.canvas.addEventListener("keydown", (event) => this.arrow(event));
    const zooming = el(
      "div.zooming",
      iconButton("minus", "Zoom out", () => this.stage.zoomBy(1 / 2)),
      this.zoomLabel,
      iconButton("plus", "Zoom in", () => this.stage.zoomBy(2)),
      el("button", { onclick: () => this.stage.fit() }, "Fit"),
    );
    const stage = el("div.stage", this.stage.canvas, this.reason, zooming);
    this.node = el("section.viewer", { "aria-label": "Viewer" }, this.toolbar, this.message, stage, this.legend);
  }

  /** @param {Camera} camera */
  drawn({ zoom }) {
    this.zoomLabel.textContent = `${Math.round(zoom * 100)}%`;
    this.node.ariaBusy = String(Boolean(this.loading));
    if (this.drawnLink !== this.stage.link) this.onChange(true);
    this.drawnLink = this.stage.link;
  }

  /** @param {Subject} [subject] */
  async show(subject) {
    if (!subject) return;
    this.loading = subject;
    this.node.ariaBusy = "true";
    const loaded = { subject, note: subject.note, layers: {}, loading: undefined };
    const rival = subject.rivals.get(this.against);
    let loadedRival;
    try {
      loaded.layers = await loadLayers(subject.view);
      if (rival) {
        const { candidate, stored_candidate, lost } = rival.view;
        loadedRival = { name: rival.name, layers: await loadLayers({ candidate, stored_candidate, lost }) };
      }
    } catch (error) {
      loaded.note = messageOf(error);
    }
    if (this.loading !== subject) return;
    Object.assign(this, loaded, { loadedRival });
    if (!this.picked) this.stage.pinned = subject.place ? this.strongest(subject.place) : subject.pixel;
    this.update();
  }

  /** @param {string} mode */
  offers(mode) {
    const { source, candidate, failing, delta, drift } = this.layers;
    /** @type {Record<string, unknown>} */
    const special = { failing: failing && candidate, difference: delta, drift };
    return Boolean(mode in special ? special[mode] : source && candidate);
  }

  /** The wanted view is kept while another stands in, so it comes back at the next boundary that has it. */
  get mode() {
    const { source, candidate } = this.layers;
    // Not the wipe, which may hide the very edit or exposure that is to be judged.
    const usable = [this.wanted, "failing", "side"].find((mode) => Object.hasOwn(MODES, mode) && this.offers(mode));
    return usable ?? (source || candidate ? "single" : "outline");
  }

  /** @param {string} mode */
  choose(mode) {
    if (!this.offers(mode)) return;
    if (mode === "blink" && this.mode === mode) this.stage.flip(true);
    else this.stage.held = false;
    this.wanted = mode;
    this.onChange();
    this.update();
  }

  /** @param {Partial<typeof viewerSettings>} changed */
  set(changed) {
    Object.assign(viewerSettings, changed);
    this.show(this.subject);
  }

  /** @param {string} name */
  showAgainst(name) {
    this.against = name;
    this.onChange();
    this.show(this.subject);
  }

  /** What stands in for the source. The maps are always measured from the source. */
  get rival() {
    return PAIRED_MODES.includes(this.mode) ? this.loadedRival : undefined;
  }

  update() {
    const { subject, layers, mode, rival } = this;
    if (!subject) return;
    const { reading } = subject;
    const pictured = [layers.source, layers.candidate].map((layer) => layer && [layer.width, layer.height]);
    const sizes = [reading?.size, ...pictured].filter((size) => size !== undefined);
    const gain = this.gain ?? GAINS.findLast((one) => one * (reading?.largest_delta || 64) <= 255) ?? 1;
    const limit = reading?.drift_limit ?? 1;
    const drawable = sizes.length > 0 && (mode !== "outline" || reading || layers.zones);
    const scene = {
      mode,
      layers,
      before: rival ? { picture: rival.layers.candidate, lost: rival.layers.lost } : { picture: layers.source },
      names: [rival?.name ?? "source", subject.name],
      size: [0, 1].map((axis) => Math.max(...sizes.map((size) => size[axis]))),
      key: String(sizes[0]),
      palette: mode === "difference" ? differencePalette(gain) : mode === "drift" ? driftPalette(limit) : FAILING,
      rings: subject.rings,
      outlines: reading?.outlines ?? {},
    };
    this.stage.show(drawable ? scene : undefined);
    if (!drawable) this.node.ariaBusy = "false";
    Object.assign(this.node.dataset, { mode, drawable: Boolean(drawable) });
    const preview =
      (layers.candidate?.patches[0].step ?? 1) > 1 &&
      "A large picture: a preview, with true samples round the places listed.";
    const said =
      (this.note && prose(this.note)) || preview || (mode === "outline" && "There is no picture to show here.");
    const blank = drawable && mode === "outline"; // then the reason stands where the picture would
    replace(this.message, !blank && said);
    replace(this.reason, blank && said);
    replace(this.toolbar, this.controls(mode));
    replace(this.legend, drawable && this.key(scene, gain, limit));
    this.inspect();
  }

  /** @param {string} mode */
  controls(mode) {
    /** @param {[string, string]} entry @param {number} index */
    const button = ([name, label], index) => {
      const title = this.offers(name) ? `Key ${index + 1}` : (UNAVAILABLE[name] ?? "Needs both pictures");
      const attributes = {
        title,
        "aria-pressed": name === mode,
        "data-focus": name,
        disabled: this.offers(name) ? null : "",
      };
      return el("button", { ...attributes, onclick: () => this.choose(name) }, label);
    };
    /** @param {string} name */
    const backdrop = (name) => {
      const attributes = {
        "aria-label": `${name} backdrop`,
        title: `Behind transparency: ${name}`,
        "data-focus": name,
      };
      return el(`button.swatch.${name}`, {
        ...attributes,
        "aria-pressed": viewerSettings.backdrop === name,
        onclick: () => this.set({ backdrop: name }),
      });
    };
    const modes = Object.entries(MODES)
      .map(button)
      .filter((one) => !(one.disabled && this.subject?.reading?.timeline));
    return (
      mode !== "outline" && [
        el("div.segments", { role: "group", "aria-label": "View" }, modes),
        el("div.swatches", { role: "group", "aria-label": "Backdrop" }, BACKDROPS.map(backdrop)),
      ]
    );
  }

  /** @param {Scene} scene @param {number} gain @param {number} limit */
  key({ mode, layers, before, outlines, rings }, gain, limit) {
    /** @param {string} color @param {string} label @param {boolean} [solid] */
    const entry = (color, label, solid) =>
      el("span", el(solid ? "i.solid" : "i", { style: { "--ink": color } }), label);
    /** @param {number[][]} stops @param {string} low @param {string} high */
    const scale = (stops, low, high) => {
      const colors = stops.map((color) => `rgb(${color.join(" ")})`).join(",");
      return el("span", low, el("i.scale", { style: { background: `linear-gradient(90deg,${colors})` } }), high);
    };
    const gains = GAINS.map((one) => [`${one}`, `×${one}`]);
    /** @param {string} value */
    const setGain = (value) => {
      this.gain = Number(value);
      this.update();
    };
    const wipe = { type: "range", "aria-label": "Wipe position", value: this.stage.wipe * 100, "data-focus": "wipe" };
    return [
      checkbox("Outlines", viewerSettings.outlines, (on) => this.set({ outlines: on })),
      layers.zones && entry(INK.mask, outlines.requested ?? "mask"),
      outlines.halo && entry(INK.halo, outlines.halo),
      outlines.strict && entry(INK.strict, outlines.strict),
      (layers.lost || before.lost) && el("span", el("i.lost"), "missing"),
      [...Map.groupBy(rings, (ring) => ring.legend)].map(([legend, [ring]]) => legend && entry(ring.color, legend)),
      el("span.spacer"),
      mode === "failing" && entry(INK.failing, "failing pixels", true),
      mode === "difference" && [
        scale(HEAT, "delta 1", `${Math.ceil(255 / gain)}+`),
        choice("Amplification", gains, `${gain}`, setGain),
      ],
      mode === "drift" && [
        scale(BELOW_LIMIT, "0", `limit ${figure(limit)}`),
        scale(ABOVE_LIMIT, "", `${figure(2 * limit)}+`),
      ],
      PAIRED_MODES.includes(mode) &&
        [...(this.subject?.rivals ?? [])].map(([key, { name }]) =>
          checkbox(`Against ${name}`, this.against === key, (on) => this.showAgainst(on ? key : "")),
        ),
      mode === "wipe" &&
        el("input", { ...wipe, oninput: ({ currentTarget }) => this.stage.wipeTo(currentTarget.valueAsNumber / 100) }),
    ];
  }

  /** @param {Point} [pixel] */
  inspect(pixel = this.stage.pinned) {
    if (this.subject) replace(this.inspector, inspection(this.subject, this.layers, this.rival, pixel));
  }

  /** @param {Point} [pixel] */
  pin(pixel) {
    this.picked = Boolean(pixel);
    this.stage.pinned = pixel;
    this.stage.draw();
    this.inspect();
  }

  /**
   * Zoom to a place, and inspect the pixel in it that changed most.
   * @param {Box} box
   */
  visit(box) {
    this.stage.selected = box;
    this.stage.frame(box);
    this.pin(this.strongest(box));
    this.stage.canvas.scrollIntoView({ block: "nearest" });
  }

  /** @param {Box} box */
  strongest(box) {
    let best = [-1];
    for (const { box: part, step, samples, columns } of this.layers.delta?.patches ?? []) {
      for (let y = Math.max(box[1], part[1]); step === 1 && y < Math.min(box[3], part[3]); y++) {
        for (let x = Math.max(box[0], part[0]); x < Math.min(box[2], part[2]); x++) {
          const delta = samples[(y - part[1]) * columns + x - part[0]];
          if (delta > best[0] && !((sampleAt(this.layers.zones, x, y)?.[0] ?? 0) & ZONES.requested))
            best = [delta, x, y];
        }
      }
    }
    return best[0] < 0 ? box.slice(0, 2) : best.slice(1);
  }

  /** @param {KeyboardEvent} event */
  arrow(event) {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const { stage } = this;
    if (!move || stage.isEmpty || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (event.shiftKey) return stage.pan(move[0] * PAN_STEP, move[1] * PAN_STEP);
    const from = stage.pinned ?? [stage.camera.x, stage.camera.y].map(Math.floor);
    const to = from.map((at, axis) => clamp(at + move[axis], 0, stage.scene.size[axis] - 1));
    this.pin(to);
    stage.reveal(to);
    announce(this.inspector.innerText);
  }
}

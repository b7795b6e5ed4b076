// The stage with its controls, its legend and its inspector.

const MODES = {
  failing: "Failing pixels",
  wipe: "Wipe",
  blink: "Blink",
  side: "Side by side",
  difference: "Difference",
  drift: "Drift score",
};
const UNAVAILABLE = {
  failing: "No pixel fails here",
  difference: "Nothing was measured here",
  drift: "Needs a contract with max_local_change",
};
const BACKDROPS = ["chequered", "black", "white"];
const PAIRED_MODES = ["wipe", "blink", "side"];
const GAINS = [1, 2, 4, 8, 16, 32, 64, 255];
const PAN_STEP = 60;
const viewerSettings = { backdrop: "chequered", outlines: true }; // kept from case to case

class Viewer {
  /** `onChange` hears of whatever an address holds; its argument says that more may follow at once. */
  constructor(link, { onChange, onPick }) {
    Object.assign(this, { wanted: link.get("view"), against: link.get("against"), onChange });
    this.zoomLabel = el("button.zoom", {
      title: "Show at 100%",
      onclick: () => this.stage.scene && this.stage.zoomBy(1 / this.stage.camera.zoom),
    });
    this.stage = new Stage(viewerSettings, {
      onHover: (pixel) => this.inspect(pixel),
      onPick,
      onDraw: ({ zoom }) => {
        this.zoomLabel.textContent = `${Math.round(zoom * 100)}%`;
        this.node.setAttribute("aria-busy", Boolean(this.loading));
        if (this.drawnLink !== (this.drawnLink = this.stage.link)) onChange(true);
      },
    });
    this.stage.link = link.get("zoom");
    this.stage.canvas.addEventListener("keydown", (event) => this.arrow(event));
    [this.toolbar, this.legend, this.message] = [el("div.toolbar"), el("div.legend"), el("p.message")];
    [this.inspector, this.reason] = [el("div.inspector"), el("p.reason")];
    const zooming = el(
      "div.zooming",
      null,
      iconButton("minus", "Zoom out", () => this.stage.zoomBy(1 / 2)),
      this.zoomLabel,
      iconButton("plus", "Zoom in", () => this.stage.zoomBy(2)),
      el("button", { onclick: () => this.stage.fit() }, "Fit"),
    );
    const stage = el("div.stage", null, this.stage.canvas, this.reason, zooming);
    this.node = el("section.viewer", { "aria-label": "Viewer" }, this.toolbar, this.message, stage, this.legend);
  }

  /** `subject` is a view with its name, its size, its edit result, its rings, and `rivals`: what else it can be shown against. */
  async show(subject) {
    this.loading = subject;
    this.node.setAttribute("aria-busy", true);
    let layers = {};
    let note = subject.note;
    try {
      layers = await loadLayers(subject.view);
      const rival = subject.rivals.get(this.against);
      if (rival) {
        const [shown, stored] = await Promise.all([rival.view.candidate, rival.view.stored_candidate].map(loadLayer));
        layers.rival = shown && { name: rival.name, shown, stored };
      }
    } catch (error) {
      note = error.message;
    }
    if (this.loading !== subject) return;
    Object.assign(this, { subject, layers, note, loading: undefined });
    if (!this.picked) this.stage.pinned = subject.place ? this.strongest(subject.place) : subject.pixel;
    this.update();
  }

  offers(mode) {
    const { source, candidate, failing, delta, drift } = this.layers ?? {};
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

  choose(mode) {
    if (!this.offers(mode)) return;
    if (mode === "blink" && this.mode === mode) this.stage.flip(true);
    else this.stage.held = false;
    this.wanted = mode;
    this.onChange();
    this.update();
  }

  set(name, value) {
    viewerSettings[name] = value;
    if (this.subject) this.show(this.subject);
  }

  showAgainst(name) {
    this.against = name;
    this.onChange();
    this.show(this.subject);
  }

  /** What stands in for the source. The maps are always measured from the source. */
  get rival() {
    return PAIRED_MODES.includes(this.mode) ? this.layers.rival : undefined;
  }

  update() {
    const { subject, layers, mode, rival } = this;
    const { edit } = subject;
    const sizes = [
      subject.size,
      ...[layers.source, layers.candidate].map((layer) => layer && [layer.width, layer.height]),
    ].filter(Boolean);
    const gain = this.gain ?? GAINS.findLast((one) => one * (edit?.max_protected_delta || 64) <= 255);
    const limit = edit?.contract.max_local_change;
    const palettes = { failing: failingPalette(), difference: differencePalette(gain), drift: driftPalette(limit) };
    const drawable = sizes.length > 0 && (mode !== "outline" || layers.zones || subject.isCoverage);
    const scene = {
      mode,
      layers,
      before: rival?.shown ?? layers.source,
      names: [rival?.name ?? subject.sourceName, subject.name],
      size: [0, 1].map((axis) => Math.max(...sizes.map((size) => size[axis]))),
      key: String(sizes[0]),
      palette: palettes[mode],
      rings: subject.rings,
      hasHalo: Boolean(edit?.halo),
      hasStrict: Boolean(edit?.strict_regions.length),
    };
    this.stage.show(drawable ? scene : undefined);
    if (!drawable) this.node.setAttribute("aria-busy", false);
    Object.assign(this.node.dataset, { mode, drawable: Boolean(drawable) });
    const preview =
      layers.candidate?.patches[0].step > 1 && "A large picture: a preview, with true samples round the places listed.";
    const said =
      (this.note && prose(this.note)) || preview || (mode === "outline" && "There is no picture to show here.");
    const blank = drawable && mode === "outline"; // then the reason stands where the picture would
    replace(this.message, !blank && said);
    replace(this.reason, blank && said);
    replace(this.toolbar, this.controls(mode));
    replace(this.legend, drawable && this.key(scene, gain, limit));
    this.inspect();
  }

  controls(mode) {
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
    const backdrop = (name) => {
      const attributes = {
        "aria-label": `${name} backdrop`,
        title: `Behind transparency: ${name}`,
        "data-focus": name,
      };
      return el(`button.swatch.${name}`, {
        ...attributes,
        "aria-pressed": viewerSettings.backdrop === name,
        onclick: () => this.set("backdrop", name),
      });
    };
    const modes = Object.entries(MODES)
      .map(button)
      .filter((one) => !(one.disabled && this.subject.isCoverage));
    return (
      mode !== "outline" && [
        el("div.segments", { role: "group", "aria-label": "View" }, modes),
        el("div.swatches", { role: "group", "aria-label": "Backdrop" }, BACKDROPS.map(backdrop)),
      ]
    );
  }

  key({ mode, layers, hasHalo, hasStrict, rings }, gain, limit) {
    const entry = (color, label, solid) =>
      el("span", null, el(solid ? "i.solid" : "i", { style: { "--ink": color } }), label);
    const scale = (stops, low, high) => {
      const colors = stops.map((color) => `rgb(${color.join(" ")})`).join(",");
      return el("span", null, low, el("i.scale", { style: { background: `linear-gradient(90deg,${colors})` } }), high);
    };
    const gains = GAINS.map((one) => el("option", { value: one, selected: one === gain ? "" : null }, `×${one}`));
    const setGain = ({ target }) => ((this.gain = Number(target.value)), this.update());
    const wipe = { type: "range", "aria-label": "Wipe position", value: this.stage.wipe * 100, "data-focus": "wipe" };
    return [
      checkbox("Outlines", viewerSettings.outlines, (on) => this.set("outlines", on)),
      layers.zones && entry(INK.mask, this.subject.edit?.changes.length > 0 ? "changed pixels" : "mask"),
      hasHalo && entry(INK.halo, "halo"),
      hasStrict && entry(INK.strict, "strict region"),
      [
        ...groupBy(
          rings.filter((ring) => ring.kind),
          (ring) => ring.kind,
        ),
      ].map(([kind, [ring]]) => entry(ring.color, kind)),
      el("span.spacer"),
      mode === "failing" && entry(INK.failing, "failing pixels", true),
      mode === "difference" && [
        scale(HEAT, "delta 1", `${Math.ceil(255 / gain)}+`),
        el("select", { "aria-label": "Amplification", "data-focus": "gain", onchange: setGain }, gains),
      ],
      mode === "drift" && [
        scale(BELOW_LIMIT, "0", `limit ${figure(limit)}`),
        scale(ABOVE_LIMIT, "", `${figure(2 * limit)}+`),
      ],
      PAIRED_MODES.includes(mode) &&
        [...this.subject.rivals].map(([key, { name }]) =>
          checkbox(`Against ${name}`, this.against === key, (on) => this.showAgainst(on ? key : undefined)),
        ),
      mode === "wipe" && el("input", { ...wipe, oninput: ({ target }) => this.stage.wipeTo(target.value / 100) }),
    ];
  }

  inspect(pixel = this.stage.pinned) {
    if (this.subject) replace(this.inspector, inspection(this.subject, this.layers, this.rival, pixel));
  }

  pin(pixel) {
    this.picked = Boolean(pixel);
    this.stage.pinned = pixel;
    this.stage.draw();
    this.inspect();
  }

  /** Zoom to a place, and inspect the pixel in it that changed most. */
  visit(box) {
    this.stage.selected = box;
    this.stage.frame(box);
    this.pin(this.strongest(box));
    this.stage.canvas.scrollIntoView({ block: "nearest" });
  }

  strongest(box) {
    let best = [-1];
    for (const { box: part, step, samples, columns } of this.layers?.delta?.patches ?? []) {
      for (let y = Math.max(box[1], part[1]); step === 1 && y < Math.min(box[3], part[3]); y++) {
        for (let x = Math.max(box[0], part[0]); x < Math.min(box[2], part[2]); x++) {
          const delta = samples[(y - part[1]) * columns + x - part[0]];
          if (delta > best[0] && !(sampleAt(this.layers.zones, x, y) & ZONES.requested)) best = [delta, x, y];
        }
      }
    }
    return best[0] < 0 ? box.slice(0, 2) : best.slice(1);
  }

  arrow(event) {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const { stage } = this;
    if (!move || !stage.scene || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (event.shiftKey) return stage.pan(move[0] * PAN_STEP, move[1] * PAN_STEP);
    const from = stage.pinned ?? [stage.camera.x, stage.camera.y].map(Math.floor);
    this.pin(from.map((at, axis) => clamp(at + move[axis], 0, stage.scene.size[axis] - 1)));
    stage.reveal(stage.pinned);
    announce(this.inspector.innerText);
  }
}

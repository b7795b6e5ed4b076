// Draw permitted boxes and strict regions on a case, see it judged again, and take the lines for the suite.

const SHAPES = {
  box: { label: "Permit a box", name: "Permitted", color: INK.mask },
  strict: { label: "Protect a region", name: "Strict", color: INK.strict },
};
const SIDES = ["left", "top", "right", "bottom"];
const TRIAL_KEYS = [
  [
    ["m", "s"],
    "Draw a permitted box or a strict region",
    (index) => openCase?.node.querySelector(`[data-pen=${Object.keys(SHAPES)[index]}]`)?.click(),
  ],
];

class Trial {
  constructor(view) {
    Object.assign(this, {
      view,
      shapes: [],
      turn: 0,
      node: el("section.card.trial", { "aria-label": "What if" }),
    });
  }

  /** The result on screen, as stored. Boxes are in the pixels of the case's own source. */
  get edit() {
    const { stored, chosen } = this.view;
    const { fixture, attempts } = stored.case;
    return fixture.boundaries[chosen.boundary].source
      ? undefined
      : attempts[chosen.attempt].boundaries[chosen.boundary].edit;
  }

  note() {
    const { page, stored } = this.view;
    if (page === stored) return undefined;
    const text = `With what you drew, the case is ${page.case.status}. In the run it is ${stored.case.status}, and stays so.`;
    return el("p.birth.card.trying", null, el("span", null, el("b", null, "A trial. "), text));
  }

  /** For each change of a case that has no mask. */
  picker(changes) {
    return (index) => {
      const { bbox } = changes[index];
      const own = this.shapes.find(({ kind, box }) => kind === "box" && String(box) === String(bbox));
      const toggle = () => (own ? this.remove(own) : this.add("box", bbox));
      return checkbox("Meant to change", Boolean(own), toggle, `change ${index}`);
    };
  }

  take(pen) {
    const { stage } = this.view.viewer;
    this.pen = pen;
    stage.pen = pen && {
      color: SHAPES[pen].color,
      onBox: (box) => this.add(pen, box),
      drop: () => this.take(undefined),
    };
    if (pen) stage.canvas.scrollIntoView({ block: "nearest" });
    this.card();
  }

  add(kind, box) {
    const taken = [...this.shapes, ...(this.edit?.contract.strict_regions ?? [])].map(({ name }) => name);
    let number = 1;
    while (taken.includes(`region-${number}`)) number++;
    const strict = { name: `region-${number}`, tolerance: this.edit?.contract.channel_tolerance ?? 0 };
    this.shapes.push({ kind, box: [...box], ...(kind === "strict" && strict) });
    this.take(undefined);
    this.judge();
  }

  remove(...shapes) {
    this.shapes = this.shapes.filter((shape) => !shapes.includes(shape));
    this.judge();
  }

  async judge() {
    const { view, shapes } = this;
    const turn = ++this.turn;
    const of = (kind) => shapes.filter((shape) => shape.kind === kind);
    const amendment = {
      boxes: of("box").map(({ box }) => box),
      strict_regions: of("strict").map(({ name, box, tolerance }) => ({ name, box, channel_tolerance: tolerance })),
    };
    view.viewer.stage.marks = shapes.map(({ kind, box, name }) => ({
      bbox: box,
      color: SHAPES[kind].color,
      label: name,
      labelInside: true,
      gap: 0,
    }));
    view.viewer.stage.draw();
    Object.assign(this, { lines: undefined, problem: undefined, busy: shapes.length > 0 });
    this.card();
    const query = { run: host.scope.run, case: view.stored.case.id };
    const answer = this.busy ? await ask("trial", query, amendment).catch((error) => ({ problem: error.message })) : {};
    if (turn !== this.turn || openCase !== view) return;
    Object.assign(this, { lines: answer.lines, problem: answer.problem, busy: false });
    if (!answer.page) return view.show(view.stored);
    const page = unpack(answer, view.stored.bundle);
    // Where the trial brings no pictures, the run's own stay on screen, without its marks.
    const unmarked = (exhibit) => ({ ...exhibit, places: [], view: { ...exhibit.view, failing: undefined } });
    if (page.exhibits.length === 0) page.exhibits = view.stored.exhibits.map((row) => row.map(unmarked));
    view.show({ ...page, level: view.stored.level });
    announce(`With what you drew, the case is ${page.case.status}`);
  }

  shapeRow(shape, index) {
    const input = (label, type, value, set) =>
      el("input", {
        type,
        value,
        title: label,
        "aria-label": `Shape ${index + 1}, ${label}`,
        "data-focus": `${index} ${label}`,
        onchange: ({ target }) => (
          set(type === "number" ? Number(target.value) : target.value),
          setTimeout(() => this.judge())
        ),
      });
    const { name, color } = SHAPES[shape.kind];
    return el(
      "div.shape",
      { style: { "--ink": color } },
      el("b", null, name),
      SIDES.map((side, at) => input(side, "number", shape.box[at], (value) => (shape.box[at] = value))),
      iconButton("FAIL", `Remove shape ${index + 1}`, () => this.remove(shape)),
      shape.kind === "strict" && [
        el(
          "label.name",
          null,
          "Name",
          input("name", "text", shape.name, (value) => (shape.name = value)),
        ),
        el(
          "label.tolerance",
          null,
          "Tolerance",
          input("tolerance", "number", shape.tolerance, (value) => (shape.tolerance = value)),
        ),
      ],
    );
  }

  card() {
    const { view, shapes, pen, lines, edit } = this;
    if (!edit && shapes.length === 0) return void (view.viewer.stage.pen = this.pen = undefined);
    const button = ([kind, { label }]) =>
      el(
        "button.filter",
        {
          "data-pen": kind,
          "data-focus": label,
          "aria-pressed": pen === kind,
          disabled: edit ? null : "",
          onclick: () => this.take(pen === kind ? undefined : kind),
        },
        label,
      );
    const middle = () =>
      this.add(
        pen,
        [3, 3, 5, 5].map((eighths, at) => Math.round(((at % 2 ? edit.height : edit.width) * eighths) / 8)),
      );
    replace(
      this.node,
      el(
        "div.filters",
        null,
        el("h2", null, "What if"),
        Object.entries(SHAPES).map(button),
        el("span.spacer"),
        shapes.length > 0 && el("button", { onclick: () => this.remove(...shapes) }, "Clear"),
      ),
      pen && el("p.quiet", null, "Drag on the picture, or ", el("button", { onclick: middle }, "type its edges")),
      shapes.map((shape, index) => this.shapeRow(shape, index)),
      this.busy && el("p.quiet", { role: "status" }, "Judging it again…"),
      this.problem && el("p.complaint", { role: "alert" }, prose(this.problem)),
      lines && [
        el(
          "div.filters",
          null,
          chip(view.page.case.status),
          el("span.quiet", null, "with these lines in the suite's case"),
          el("span.spacer"),
          copyButton(() => lines, "Copy"),
        ),
        el("code.lines", null, lines),
      ],
    );
    return this.node;
  }
}

// Draw permitted boxes and strict regions on a case, and see it judged again.

import { all, announce, el, replace } from "../../../html/page/scripts/dom.js";
import { bundles } from "../../../html/page/scripts/loading.js";
import { INK } from "../../../html/page/scripts/painting.js";
import { messageOf, state } from "../../../html/page/scripts/session.js";
import { checkbox, chip, copyButton, iconButton, prose } from "../../../html/page/scripts/widgets.js";
import { counted } from "../../../html/page/scripts/wording.js";
import { toast } from "./parts.js";
import { ask, SERVER, unpack } from "./server.js";

/** @import { CaseView } from "../../../html/page/scripts/case.js" */
/** @import { Box } from "../../../html/page/scripts/types.js" */
/** @import { Shape } from "./answers.js" */

const SHAPES = {
  box: { label: "Permit a box", name: "Permitted", color: INK.mask },
  strict: { label: "Protect a region", name: "Strict", color: INK.strict },
};
const SIDES = ["left", "top", "right", "bottom"];
const TICKING_MILLISECONDS = 250; // so that several ticks in a row are judged once

function keyHint() {
  const saving = !SERVER.read_only && [el("kbd", "v"), "saves"];
  return el("p.quiet.keys", el("kbd", "c"), "ticks a change ", el("kbd", "C"), "all ", saving);
}

export class Trial {
  /** @type {Map<string, Data.Place>} The changes that were meant, by their box, which several boundaries may share. */
  ticked = new Map();
  /** @type {Shape[]} */
  shapes = [];
  /** @type {Shape["kind"] | undefined} */
  pen;
  /** @type {{ busy?: boolean, lines?: string, caveat?: string | null, problem?: string }} */
  outcome = {};
  /** @type {Promise<Data.Status | undefined>} Of the shapes as they are now. */
  verdict = Promise.resolve(undefined);
  /** @type {number | undefined} */
  bundle;
  turn = 0;
  node = el("section.card.trial", { "aria-label": "What if" });

  /** @param {CaseView} view @param {() => unknown} save */
  constructor(view, save) {
    this.view = view;
    this.save = save;
  }

  /** The result on screen as it was stored, if it can be drawn on. Boxes are in the pixels of the case's own source. */
  get reading() {
    const { stored, chosen } = this.view;
    const reading = this.view.readingIn(stored);
    return reading?.regions && !stored.case.fixture.boundaries[chosen.boundary].source ? reading : undefined;
  }

  get isEmpty() {
    return this.ticked.size + this.shapes.length === 0;
  }

  get amendment() {
    const { box = [], strict = [] } = Object.groupBy(this.shapes, ({ kind }) => kind);
    return {
      size: this.reading?.size,
      meant: [...this.ticked.values()],
      unmeant: this.view.changes.filter((change) => !this.isTicked(change)),
      boxes: box.map((shape) => shape.box),
      strict_regions: strict.map(({ name, box, key = "", limit }) => ({
        name,
        box,
        ...(limit ? { [key]: limit } : {}),
      })),
    };
  }

  note() {
    const { page, stored } = this.view;
    if (page === stored) return undefined;
    const text = `With what you drew, the case is ${page.case.status}. In the run it is ${stored.case.status}, until you save.`;
    return el("p.birth.card.trying", el("span", el("b", "A trial. "), text));
  }

  /** @param {Data.Place} change */
  isTicked(change) {
    return this.ticked.has(String(change.bbox));
  }

  /**
   * For each change of a case that has no mask.
   * @param {Data.Place} change
   */
  picker(change) {
    return (
      this.reading &&
      checkbox("Meant to change", this.isTicked(change), () => this.tick([change]), `change ${change.number}`)
    );
  }

  /**
   * If all of them are ticked, it unticks them.
   * @param {Data.Place[]} changes
   */
  tick(changes) {
    if (!this.reading) return;
    const undoing = changes.every((change) => this.isTicked(change));
    for (const change of changes) {
      if (undoing) this.ticked.delete(String(change.bbox));
      else this.ticked.set(String(change.bbox), change);
    }
    this.changed();
  }

  /** @param {Shape["kind"]} [pen] */
  take(pen) {
    const { stage } = this.view.viewer;
    this.pen = pen;
    stage.pen = pen && { color: SHAPES[pen].color, onBox: (box) => this.add(pen, box), drop: () => this.take() };
    if (pen) stage.canvas.scrollIntoView({ block: "nearest" });
    this.card();
  }

  /** @param {Shape["kind"]} kind @param {Box} box */
  add(kind, box) {
    const { regions = [], drift_limit: drift, tolerance = 0 } = this.reading ?? {};
    const taken = [...this.shapes.map(({ name }) => name), ...regions];
    let number = 1;
    while (taken.includes(`region-${number}`)) number++;
    // Where the contract allows drift, a region that counts changed pixels would fail every edit.
    const strict = {
      name: `region-${number}`,
      key: drift ? "max_local_change" : "channel_tolerance",
      limit: drift ?? tolerance,
    };
    this.shapes.push({ kind, box: [...box], ...(kind === "strict" && strict) });
    this.take();
    this.changed();
  }

  /** @param {Shape} shape */
  remove(shape) {
    this.shapes = this.shapes.filter((other) => other !== shape);
    this.changed();
  }

  clear() {
    this.ticked.clear();
    this.shapes = [];
    this.changed();
  }

  /** The page follows at once, and the verdict when the server has one. */
  changed() {
    const { view, shapes } = this;
    const { stage } = view.viewer;
    stage.marks = shapes.map(({ kind, box, name }) => ({
      bbox: box,
      color: SHAPES[kind].color,
      label: name,
      labelInside: true,
      gap: 0,
    }));
    for (const { bbox = [] } of this.ticked.values()) stage.marks.push({ bbox, color: INK.mask, gap: 0 });
    stage.draw();
    for (const [index, box] of all(view.side, ".change input").entries())
      Object.assign(box, { checked: this.isTicked(view.changes[index]) });
    this.outcome = { busy: !this.isEmpty };
    this.card();
    this.verdict = this.judge(++this.turn, this.verdict);
  }

  /**
   * Once all is ticked, what still stands out joins the list, to be looked at like the rest.
   * @param {Data.CasePage} page
   */
  listStrays(page) {
    const { changes } = this.view;
    if (changes.length === 0 || !changes.every((change) => this.isTicked(change))) return;
    const strays = this.view.readingIn(page)?.strays.filter((stray) => !this.isTicked(stray)) ?? [];
    for (const stray of strays)
      changes.push({ ...stray, label: `Change ${changes.length + 1}`, number: changes.length + 1 });
    if (strays.length > 0) toast(`Under this mask, the list has ${counted(strays.length, "more change")}.`);
  }

  /**
   * After the `earlier` one, so that the server never works on two.
   * @param {number} turn
   * @param {Promise<unknown>} earlier
   * @returns {Promise<Data.Status | undefined>}
   */
  async judge(turn, earlier) {
    const { view } = this;
    const isCurrent = () => turn === this.turn && state.openCase === view;
    if (this.isEmpty) return void view.show(view.stored);
    await Promise.all([earlier, new Promise((resolve) => setTimeout(resolve, TICKING_MILLISECONDS))]);
    if (!isCurrent()) return;
    const answer = await ask("trial", { run: view.stored.run_id, case: view.stored.case.id }, this.amendment).catch(
      messageOf,
    );
    if (!isCurrent()) return;
    this.outcome = typeof answer === "string" ? { problem: answer } : answer;
    if (typeof answer === "string") return void view.show(view.stored);
    bundles.delete(this.bundle ?? -1);
    this.bundle = answer.bundle;
    const page = unpack(answer);
    this.listStrays(page);
    // Where the trial brings no pictures, the run's own stay on screen, without its marks.
    if (page.exhibits.length === 0)
      page.exhibits = view.stored.exhibits.map((row) =>
        row.map((one) => ({ ...one, places: [], view: { ...one.view, failing: undefined } })),
      );
    view.show({ ...page, level: view.stored.level });
    announce(`With what you drew, the case is ${page.case.status}`);
    return page.case.status;
  }

  /** @param {Shape} shape @param {number} index */
  shapeRow(shape, index) {
    /** @param {string} label @param {string | number | undefined} value @param {(value: string) => unknown} set */
    const input = (label, value, set) =>
      el("input", {
        type: typeof value === "number" ? "number" : "text",
        step: "any",
        value,
        title: label,
        "aria-label": `Shape ${index + 1}, ${label}`,
        "data-focus": `${index} ${label}`,
        onchange: ({ currentTarget }) => {
          set(currentTarget.value);
          setTimeout(() => this.changed()); // once the focus has moved on
        },
      });
    const { name, color } = SHAPES[shape.kind];
    const limit = shape.key === "max_local_change" ? "Drift limit" : "Tolerance";
    return el(
      "div.shape",
      { style: { "--ink": color } },
      el("b", name),
      SIDES.map((side, at) => input(side, shape.box[at], (value) => shape.box.splice(at, 1, Number(value)))),
      iconButton("FAIL", `Remove shape ${index + 1}`, () => this.remove(shape)),
      shape.kind === "strict" && [
        el(
          "label",
          "Name",
          input("name", shape.name, (value) => Object.assign(shape, { name: value })),
        ),
        el(
          "label",
          limit,
          input(limit.toLowerCase(), shape.limit, (value) => Object.assign(shape, { limit: Number(value) })),
        ),
      ],
    );
  }

  card() {
    const { view, shapes, pen, reading } = this;
    const { busy, lines, caveat, problem } = this.outcome;
    if (!reading && this.isEmpty) {
      view.viewer.stage.pen = this.pen = undefined;
      return undefined;
    }
    /** @param {Shape["kind"]} kind */
    const button = (kind) =>
      el(
        "button.filter",
        {
          "data-pen": kind,
          "data-focus": kind,
          "aria-pressed": pen === kind,
          disabled: reading ? null : "",
          onclick: () => this.take(pen === kind ? undefined : kind),
        },
        SHAPES[kind].label,
      );
    const middle = [3, 3, 5, 5].map((eighths, at) => Math.round(((reading?.size[at % 2] ?? 0) * eighths) / 8));
    replace(
      this.node,
      el(
        "div.filters",
        el("h2", "What if"),
        button("box"),
        button("strict"),
        el("span.spacer"),
        !this.isEmpty && el("button", { onclick: () => this.clear() }, "Clear"),
      ),
      view.changes.length > 0 && this.isEmpty && keyHint(),
      pen &&
        el(
          "p.quiet",
          "Drag on the picture, or ",
          el("button", { onclick: () => this.add(pen, middle) }, "type its edges"),
        ),
      !this.isEmpty &&
        el(
          "div.filters",
          lines && chip(view.page.case.status),
          el("span.quiet", { role: "status" }, busy && "Judging it again…", lines && "with these lines"),
          el("span.spacer"),
          lines && copyButton(() => lines, "Copy"),
          !SERVER.read_only &&
            el("button.action.PASS", { onclick: this.save, title: "Key v", "data-focus": "save" }, "Save…"),
        ),
      problem && el("p.complaint", { role: "alert" }, prose(problem)),
      lines && el("code.lines", lines),
      caveat && el("p.quiet.caveat", prose(caveat)),
      shapes.map((shape, index) => this.shapeRow(shape, index)),
    );
    return this.node;
  }
}

// One case: what happened, where, and the pixels that show it.

import { histogramCard } from "./charts.js";
import { clamp } from "./clamp.js";
import { cropsCard, keptCard } from "./crops.js";
import {
  comparisonCard,
  decisionNotes,
  filesCard,
  hintsCard,
  listingCard,
  measuresCard,
  notChecked,
  oracleCards,
  placesCard,
} from "./details.js";
import { all, el, replace } from "./dom.js";
import { filmstrip } from "./filmstrip.js";
import { likelyCause, originButtons, tellingBoundary } from "./origins.js";
import { SMALL_PLACE } from "./pane.js";
import { moveCursors, Player } from "./player.js";
import { host, neighbors, replaceAddress, state, stepCase } from "./session.js";
import { subjectOf } from "./subject.js";
import { nextFrame, timelineCard } from "./timeline.js";
import { Viewer } from "./viewer.js";
import { card, chip, commandCard, copyButton, findingList, iconButton } from "./widgets.js";
import { whole } from "./wording.js";

/** @import { Box, CaseAdditions, Point, Row } from "./types.js" */

const RESTING_MILLISECONDS = 200;

function caseStepper() {
  const { rows, index } = neighbors();
  // At either end it is not `disabled`, which would drop the focus.
  /** @param {string} name @param {string} label @param {number} direction */
  const button = (name, label, direction) =>
    Object.assign(
      iconButton(name, label, () => stepCase(direction)),
      { ariaDisabled: String(!rows[index + direction]) },
    );
  const position = el("span.quiet", `${whole(index + 1)} of ${whole(rows.length)}`);
  return (
    rows.length > 1 &&
    el(
      "nav.stepping",
      { "aria-label": "Cases" },
      button("left", "Previous case", -1),
      position,
      button("right", "Next case", 1),
    )
  );
}

export class CaseView {
  top = el("div.top");
  story = el("div.story");
  filmstrip = el("div.filmstrip");
  side = el("div.side");
  film = el("div.film");
  below = el("div.below");
  player = new Player(
    (frame) => this.seek(frame),
    (frame) => moveCursors(this.film, (frame - 0.5) / (this.readingIn(this.page)?.timeline?.last ?? 1)),
  );
  address = location.hash;
  /** @type {Data.Place[]} */
  places = [];
  /** @type {Data.Place | undefined} */
  place;
  timer = 0;

  /**
   * `link` holds what the address asks for: a request or an attempt, a boundary, a frame, and the viewer's part.
   * @param {Data.CasePage} page
   * @param {Row} row
   * @param {URLSearchParams} link
   */
  constructor(page, row, link) {
    this.stored = page;
    /** @type {Data.CasePage} */
    this.page = page;
    this.row = row;
    this.viewer = new Viewer(
      link,
      (soon) => this.remember(soon),
      (pixel) => this.pick(pixel),
    );
    const { attempts, fixture } = page.case;
    const asked = link.has("attempt")
      ? Number(link.get("attempt")) - 1
      : attempts.findLastIndex(
          ({ request, disposition }) => request === link.get("request") && disposition === "delivered",
        );
    const attempt = attempts[asked]?.boundaries.length ? asked : (page.attempt ?? -1);
    this.bench = el("div.bench", el("div.main", this.player.node, this.viewer.node, this.film), this.side);
    this.node = el(
      "article.case",
      this.top,
      this.story,
      state.grid && this.filmstrip,
      attempt >= 0 && this.bench,
      this.below,
    );
    this.frame = Math.trunc(Number(link.get("frame"))) || undefined;
    const boundary = fixture.boundaries.findIndex(({ name }) => name === link.get("boundary"));
    /** @type {{ attempt: number, boundary: number }} */
    this.chosen = { attempt, boundary: boundary >= 0 ? boundary : tellingBoundary(attempts[attempt]) };
    /** @type {CaseAdditions | undefined} */
    this.tools = host.caseTools?.(this);
    this.show(page, false);
  }

  /**
   * What was measured at the chosen boundary, in a page of this case.
   * @param {Data.CasePage} page
   */
  readingIn(page) {
    return page.readings[this.chosen.attempt]?.[this.chosen.boundary] ?? undefined;
  }

  /** As the run listed them, and then those that trials have added. */
  get changes() {
    return this.readingIn(this.stored)?.changes ?? [];
  }

  /**
   * Another verdict on the same files leaves the viewer where it is.
   * @param {Data.CasePage} page
   * @param {boolean} remember
   */
  show(page, remember = true) {
    this.page = page;
    return this.choose(this.chosen.attempt, this.chosen.boundary, remember);
  }

  heading() {
    const { id, status, operation, version, tiers, reused, attempts } = this.page.case;
    const several = attempts.some(({ request }) => request !== attempts[0].request);
    const tags = [
      several && `request ${attempts[this.chosen.attempt]?.request}`,
      operation,
      version && `version ${version}`,
      ...tiers,
      reused && "reused",
      this.stored.level !== "full" && `evidence: ${this.stored.level}`,
    ];
    const link = () => {
      this.remember();
      return location.href;
    };
    return el(
      "header.heading",
      el("div.title", chip(status), el("h1", { title: id }, id)),
      this.stored.run_name &&
        el("span.quiet.release", { title: `Run ${this.stored.run_id}` }, `in ${this.stored.run_name}`),
      tags.map((tag) => tag && el("span.tag", tag)),
      el("span.spacer"),
      this.tools?.buttons(),
      state.grid && [copyButton(link, "Copy link"), caseStepper()],
    );
  }

  /** @param {number} attempt @param {number} boundary @param {boolean} remember */
  async choose(attempt, boundary, remember = true) {
    const moved = attempt !== this.chosen.attempt || boundary !== this.chosen.boundary;
    this.chosen = { attempt, boundary };
    const { page, tools } = this;
    replace(this.top, this.heading(), tools?.notes(), decisionNotes(page), findingList(page.case.findings));
    const tried = page.case.attempts[attempt];
    const [result, reading] = [tried?.boundaries[boundary], this.readingIn(page)];
    const instruction = this.stored.instructions[attempt];
    const [lone] = tried?.origins.length === 0 && result?.status !== "PASS" ? (result?.hints ?? []) : [];
    replace(
      this.story,
      instruction && el("p.birth.unchecked.card", el("b", "Instruction"), instruction),
      reading?.opinion && el("p.birth.unchecked.card", el("b", "Opinion"), reading.opinion),
      tried && originButtons(tried, (...where) => this.visitOrigin(...where)),
      lone && el("p.birth.card", likelyCause(lone)),
      result && notChecked(result, reading),
    );
    replace(
      this.filmstrip,
      filmstrip(page, this.chosen, (...where) => this.choose(...where)),
    );
    if (!result) return replace(this.below, commandCard(page.commands), filesCard(page.case));
    const [exhibit, timeline] = [page.exhibits[attempt][boundary], reading?.timeline];
    if (timeline) this.frame = clamp(this.frame ?? timeline.opening, timeline.first, timeline.last);
    const number = timeline ? this.frame : exhibit.frames[0]?.frame;
    const frame = exhibit.frames.find((one) => one.frame === number);
    const others = exhibit.places.filter((place) => !place.number);
    this.places = [...(frame?.places ?? []), ...this.changes, ...others];
    if (moved || !this.place?.number) this.place = this.viewer.stage.selected = undefined;
    this.showDetails(tried, result, reading);
    replace(this.film, timeline && timelineCard(timeline, exhibit.frames, this.frame ?? 1, (one) => this.seek(one)));
    this.player.show(exhibit.film, this.frame ?? 1);
    this.bench.classList.toggle("decided", Boolean(tried.review));
    this.bench.classList.toggle("moving", Boolean(timeline));
    if (remember) this.remember();
    const loading = Boolean(
      number && (!frame || (!frame.view && page.level !== "none")) && tools?.completeFrame(number),
    );
    await this.viewer.show(subjectOf(page, this.chosen, number, this.changes, loading));
  }

  /** @param {Data.Attempt} tried @param {Data.BoundaryResult} result @param {Data.Reading} [reading] */
  showDetails(tried, result, reading) {
    const { page, tools } = this;
    const { attempt, boundary } = this.chosen;
    const own = [...result.findings, ...result.oracles.flatMap((oracle) => oracle.findings)];
    const untold = own.filter(({ message }) => !page.case.findings.some((told) => told.message.endsWith(message)));
    const visit = this.visit.bind(this);
    replace(
      this.side,
      cropsCard(this.changes, this.stored.exhibits[attempt][boundary].view, visit, (change) => tools?.picker(change)),
      keptCard(page.exhibits[attempt][boundary].view.kept ?? [], (box) => this.viewer.visit(box)),
      tools?.card(),
      untold.length > 0 && card(`Findings at ${result.boundary}`, findingList(untold)),
      reading && measuresCard(reading),
      page.level !== "none" && card("Pixel", this.viewer.inspector),
      placesCard(this.places, reading?.places_note, visit),
      reading?.listings.map((listing) => listingCard(listing, (box) => this.viewer.visit(box))),
      oracleCards(result),
      !reading && hintsCard(result.hints),
    );
    this.markPlace();
    const cards = reading && [
      hintsCard(result.hints),
      histogramCard(page.exhibits[attempt][boundary].view.histogram, reading.tolerance),
      comparisonCard(reading, result, page.case.fixture.boundaries[boundary]),
    ];
    replace(this.below, cards && el("div.cards", cards), commandCard(page.commands), filesCard(page.case, tried));
  }

  /** @param {number} boundary @param {number} [frame] @param {Box} [box] */
  async visitOrigin(boundary, frame, box) {
    this.frame = frame ?? this.frame;
    await this.choose(this.chosen.attempt, boundary);
    this.viewer.stage.canvas.scrollIntoView({ block: "nearest" });
    if (box) this.viewer.visit(box);
  }

  /** @param {Data.Place} place */
  visit(place) {
    this.place = place;
    this.markPlace();
    if (place.bbox) this.viewer.visit(place.bbox);
  }

  markPlace() {
    for (const [at, button] of all(this.side, ".place").entries())
      button.ariaPressed = String(this.places[at] === this.place);
    for (const change of all(this.side, ".change")) {
      const current = change.classList.toggle("current", change.dataset.number === String(this.place?.number));
      if (current) change.parentElement?.scrollTo({ top: change.offsetTop });
    }
  }

  /**
   * A click holds a pixel. On the whole picture, a click on a failing place also zooms to it.
   * @param {Point} [pixel]
   */
  pick(pixel) {
    const { stage } = this.viewer;
    /** @param {Data.Place} place @param {number} reach */
    const near = ({ bbox }, reach) =>
      pixel &&
      bbox &&
      [0, 1].every((axis) => pixel[axis] >= bbox[axis] - reach && pixel[axis] < bbox[axis + 2] + reach);
    const slack = SMALL_PLACE / 2 / stage.camera.zoom;
    const hits = stage.isFitted ? this.places.filter((place) => place.failing && near(place, slack)) : [];
    const hit = hits.find(({ label }) => label !== "Worst pixel") ?? hits[0];
    if (hit) this.visit(hit);
    if (!hit || near(hit, 0)) this.viewer.pin(pixel);
  }

  /** @param {number} frame */
  seek(frame) {
    this.frame = frame;
    this.choose(this.chosen.attempt, this.chosen.boundary, false);
    this.remember(true);
  }

  /** @param {number} direction */
  stepFrame(direction) {
    const { attempt, boundary } = this.chosen;
    const timeline = this.readingIn(this.page)?.timeline;
    if (timeline)
      this.seek(nextFrame(timeline, this.page.exhibits[attempt][boundary].frames, this.frame ?? 1, direction));
  }

  /** @param {number} direction */
  stepPlace(direction) {
    const { places, place } = this;
    const from = place ? places.indexOf(place) : direction > 0 ? -1 : 0;
    if (places.length > 0) this.visit(places[(from + direction + places.length) % places.length]);
  }

  /** @param {number} direction */
  stepBoundary(direction) {
    const { attempt, boundary } = this.chosen;
    if (this.page.case.attempts[attempt]?.boundaries[boundary + direction]) this.choose(attempt, boundary + direction);
  }

  /** @param {number} direction */
  stepAttempt(direction) {
    const scored = this.page.case.attempts.flatMap((attempt, index) => (attempt.boundaries.length > 0 ? [index] : []));
    const next = scored.at((scored.indexOf(this.chosen.attempt) + direction) % scored.length);
    if (next !== undefined) this.choose(next, this.chosen.boundary);
  }

  /** Keep the address a link to what is on screen. Browsers limit how often, so a gesture waits until it rests. */
  remember(soon = false) {
    clearTimeout(this.timer);
    if (soon) {
      this.timer = setTimeout(() => this.remember(), RESTING_MILLISECONDS);
      return;
    }
    if (state.openCase !== this || location.hash !== this.address) return; // the reader has moved on
    const { attempts, fixture, id } = this.page.case;
    replaceAddress({
      ...this.row.link,
      case: state.grid && id,
      attempt: attempts.length > 1 ? this.chosen.attempt + 1 : undefined,
      boundary: fixture.boundaries.length > 1 ? fixture.boundaries[this.chosen.boundary].name : undefined,
      view: this.viewer.wanted,
      against: this.viewer.against,
      frame: this.frame,
      zoom: this.viewer.stage.link,
    });
    this.address = location.hash;
  }
}

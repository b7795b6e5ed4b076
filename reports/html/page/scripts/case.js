// One case: what happened, where, and the pixels that show it.

const RINGED_PLACES = 12;
const SHOWN_ORIGINS = 2;
const LEVEL_NOTES = {
  none: "Evidence level none: this report holds no pixels of this case, only outlines. `--evidence crops` or `full` adds them.",
  crops: "Evidence level crops: this report holds only the places that findings point at.",
};

function originPlace({ boundary, range }) {
  return boundary === undefined ? `after ${range.after ?? "the source"}, by ${range.by}` : `at ${boundary}`;
}

function likelyCause(hint) {
  return el("span", null, el("b", null, `Likely cause: ${words(hint.cause)}. `), prose(hint.next_step));
}

class CaseView {
  /** `link` holds what the address asks for: an attempt, a boundary, a view and a frame. */
  constructor(page, link) {
    this.page = page;
    this.mode = link.get("view") ?? undefined;
    this.viewer = new Viewer(this.mode, {
      onMode: (mode) => {
        this.mode = mode;
        this.remember();
      },
      onPick: (pixel) => this.pick(pixel),
    });
    [this.story, this.strips, this.side, this.film, this.below] = [
      "div.story",
      "div.filmstrip",
      "div.side",
      "div.film",
      "div.below",
    ].map((tag) => el(tag));
    const { attempts, fixture, findings } = page.case;
    const single = overview.kind !== "run";
    const asked = Number(link.get("attempt")) - 1;
    const attempt = attempts[asked]?.boundaries.length ? asked : page.attempt;
    this.bench = el("div.bench", null, el("div.main", null, this.viewer.node, this.film), this.side);
    const head = this.heading();
    this.node = el(
      "article.case",
      null,
      head,
      findingList(findings),
      this.story,
      !single && this.strips,
      attempt !== undefined && this.bench,
      this.below,
    );
    this.frame = Number(link.get("frame")) || undefined;
    const boundary = fixture.boundaries.findIndex(({ name }) => name === link.get("boundary"));
    this.choose(attempt, boundary >= 0 ? boundary : this.tellingBoundary(attempt), false);
  }

  heading() {
    const { id, status, operation, version, tiers, reused } = this.page.case;
    const tags = [
      operation,
      version && `version ${version}`,
      ...tiers,
      reused && "reused",
      this.page.level !== "full" && `evidence: ${this.page.level}`,
    ];
    return el(
      "header.heading",
      null,
      chip(status),
      el("h1", null, id),
      tags.map((tag) => tag && el("span.tag", null, tag)),
      el("span.spacer"),
      overview.kind === "run" && [copyButton(() => location.href, "Copy link"), caseStepper(id)],
    );
  }

  /** Where the lasting fault was born; else the worst boundary, and the last among equals. */
  tellingBoundary(index) {
    const attempt = this.page.case.attempts[index];
    if (!attempt) return 0;
    const origin = attempt.origins.find((one) => one.healed_at === undefined) ?? attempt.origins[0];
    if (origin)
      return attempt.boundaries.findIndex(({ boundary }) => boundary === (origin.boundary ?? origin.range.by));
    return (
      STATUSES.map((status) => attempt.boundaries.findLastIndex((one) => one.status === status)).find(
        (at) => at >= 0,
      ) ?? 0
    );
  }

  async choose(attempt, boundary, remember = true) {
    this.chosen = { attempt, boundary };
    const { page } = this;
    const tried = page.case.attempts[attempt];
    const result = tried?.boundaries[boundary];
    const [lone] = tried?.origins.length === 0 && result?.status !== "PASS" ? (result?.hints ?? []) : [];
    replace(this.story, this.origins(tried), lone && el("p.birth.card", null, likelyCause(lone)));
    replace(
      this.strips,
      filmstrip(page, this.chosen, (...where) => this.choose(...where)),
    );
    if (!result) return replace(this.below, commandCard(page.commands), filesCard(page.case));
    const exhibit = page.exhibits[attempt][boundary];
    const { edit, coverage } = result;
    if (coverage) this.frame ??= coverage.worst_frames[0]?.frame ?? exhibit.frames[0]?.frame ?? 1;
    const frame = exhibit.frames.find((one) => one.frame === this.frame);
    this.places = [...framePlaces(frame), ...exhibit.places];
    this.place = this.viewer.stage.selected = undefined;
    const own = [...result.findings, ...result.oracles.flatMap((oracle) => oracle.findings)];
    const untold = own.filter(({ message }) => !page.case.findings.some((told) => told.message.endsWith(message)));
    replace(
      this.side,
      untold.length > 0 && card(`Findings at ${result.boundary}`, findingList(untold)),
      measuresCard(result),
      page.level !== "none" && card("Pixel", this.viewer.inspector),
      placesCard(this.places, edit, (index) => this.visit(index)),
      oracleCards(result),
      reviewCard(tried),
      !edit && hintsCard(result.hints),
    );
    replace(
      this.film,
      coverage &&
        coverage.kind !== "image" &&
        timeline(coverage, exhibit.frames, this.frame, (number) => this.seek(number)),
    );
    const cards = [
      edit && hintsCard(result.hints),
      histogramCard(exhibit.view.histogram, edit?.contract.channel_tolerance),
      comparisonCard(result, page.case.fixture.boundaries[boundary]),
    ];
    replace(
      this.below,
      cards.some(Boolean) && el("div.cards", null, cards),
      commandCard(page.commands),
      filesCard(page.case, tried),
    );
    this.bench.classList.toggle("moving", this.film.childElementCount > 0);
    if (remember) this.remember();
    await this.viewer.show(this.subject(result, exhibit, frame));
  }

  subject(result, exhibit, frame) {
    const { page, chosen } = this;
    const { edit, coverage } = result;
    const viewOf = (one) =>
      (coverage ? one.frames.find(({ frame: number }) => number === this.frame)?.view : one.view) ?? {};
    const view = viewOf(exhibit);
    const earlier = page.exhibits[chosen.attempt].slice(0, chosen.boundary).map(viewOf);
    const before = earlier.findLastIndex(
      ({ candidate }) =>
        candidate && candidate.width === view.candidate?.width && candidate.height === view.candidate.height,
    );
    const unpictured =
      coverage &&
      !frame?.view &&
      page.level === "full" &&
      "This frame is not among those pictured. The export command gives the whole video.";
    const ringed = exhibit.places.filter((place) => place.failing).slice(0, RINGED_PLACES);
    const inner = ({ bbox }) =>
      ringed.some(
        ({ bbox: outer }) =>
          outer !== bbox &&
          [0, 1].every((axis) => outer[axis] <= bbox[axis] && outer[axis + 2] >= bbox[axis + 2]) &&
          String(outer) !== String(bbox),
      );
    const measured = edit ?? coverage;
    // Failing pixels show themselves, unless they are too few to notice.
    const ring = ({ bbox, painted }) => ({ bbox, color: INK.failing, onlySmall: painted && page.level === "full" });
    return {
      view,
      edit,
      name: result.boundary,
      sourceName: coverage ? "reference" : "source",
      isCoverage: Boolean(coverage),
      size: measured && [measured.width, measured.height],
      previous: before >= 0 ? { view: earlier[before], name: page.case.fixture.boundaries[before].name } : undefined,
      rings: [...frameRings(frame), ...ringed.filter((place) => !inner(place)).map(ring)],
      pixel: edit?.worst_pixel && [edit.worst_pixel.x, edit.worst_pixel.y],
      note:
        exhibit.view.note || unpictured || (measured || overview.kind === "run" ? LEVEL_NOTES[page.level] : undefined),
    };
  }

  origins(attempt) {
    const item = (group) => {
      const [origin] = group;
      const [hint] = origin.hints;
      const visit = async () => {
        this.frame = origin.frames[0] ?? this.frame;
        await this.choose(
          this.chosen.attempt,
          attempt.boundaries.findIndex(({ boundary }) => boundary === (origin.boundary ?? origin.range.by)),
        );
        const boxes = group.map(({ bbox }) => bbox).filter(Boolean);
        if (boxes.length > 0)
          this.viewer.visit(
            [0, 1, 2, 3].map((side) => (side < 2 ? Math.min : Math.max)(...boxes.map((box) => box[side]))),
          );
      };
      return el(
        origin.healed_at === undefined ? "button.birth" : "button.birth.mended",
        { onclick: visit, "data-focus": `origin ${attempt.origins.indexOf(origin)}` },
        el(
          "b",
          null,
          `Born ${originPlace(origin)}`,
          origin.healed_at !== undefined && `, healed at ${origin.healed_at}`,
        ),
        el(
          "span",
          null,
          prose(origin.message.replace(/\.$/, "")),
          group.length > 1 && `, and ${counted(group.length - 1, "more place")}`,
          ". ",
        ),
        hint && likelyCause(hint),
      );
    };
    const key = (origin) =>
      JSON.stringify([originPlace(origin), origin.healed_at, origin.bbox ? origin.hints[0]?.cause : origin.message]);
    const items = [...groupBy(attempt?.origins ?? [], key).values()]
      .sort((first, second) => (first[0].healed_at !== undefined) - (second[0].healed_at !== undefined))
      .map(item);
    return folded(items, SHOWN_ORIGINS, "origin");
  }

  visit(index) {
    this.place = index;
    this.side.querySelectorAll(".place").forEach((button, at) => button.setAttribute("aria-pressed", at === index));
    this.viewer.visit(this.places[index].bbox);
    this.viewer.stage.canvas.scrollIntoView({ block: "nearest" });
  }

  /** A click holds a pixel. On the whole picture, a click on a failing place also zooms to it. */
  pick(pixel) {
    const { stage } = this.viewer;
    const slack = SMALL_PLACE / 2 / stage.camera.zoom;
    const near = ({ bbox }, reach) =>
      [0, 1].every((axis) => pixel[axis] >= bbox[axis] - reach && pixel[axis] < bbox[axis + 2] + reach);
    const hits = pixel && stage.isFitted ? this.places.filter((place) => place.failing && near(place, slack)) : [];
    const hit = hits.find(({ label }) => label !== "Worst pixel") ?? hits[0];
    if (hit) this.visit(this.places.indexOf(hit));
    if (!hit || near(hit, 0)) this.viewer.pin(pixel);
  }

  seek(frame) {
    this.frame = frame;
    this.choose(this.chosen.attempt, this.chosen.boundary);
  }

  stepFrame(direction) {
    const { attempt, boundary } = this.chosen;
    const coverage = this.page.case.attempts[attempt]?.boundaries[boundary].coverage;
    if (coverage) this.seek(nextFrame(coverage, this.page.exhibits[attempt][boundary].frames, this.frame, direction));
  }

  stepPlace(direction) {
    const count = this.places?.length;
    if (count) this.visit(((this.place ?? (direction > 0 ? -1 : 0)) + direction + count) % count);
  }

  stepBoundary(direction) {
    const { attempt, boundary } = this.chosen;
    if (this.page.case.attempts[attempt]?.boundaries[boundary + direction]) this.choose(attempt, boundary + direction);
  }

  stepAttempt(direction) {
    const scored = this.page.case.attempts.flatMap((attempt, index) => (attempt.boundaries.length > 0 ? [index] : []));
    if (scored.length > 0)
      this.choose(scored.at((scored.indexOf(this.chosen.attempt) + direction) % scored.length), this.chosen.boundary);
  }

  /** Keep the address a link to what is on screen. */
  remember() {
    const { attempts, fixture, id } = this.page.case;
    const link = {
      case: overview.kind === "run" ? id : undefined,
      attempt: attempts.length > 1 ? this.chosen.attempt + 1 : undefined,
      boundary: fixture.boundaries.length > 1 ? fixture.boundaries[this.chosen.boundary].name : undefined,
      view: this.mode,
      frame: this.frame,
    };
    replaceAddress(link);
  }
}

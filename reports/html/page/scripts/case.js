// One case: what happened, where, and the pixels that show it.

const RESTING_MILLISECONDS = 200;
const SHOWN_ORIGINS = 2;

function originPlace({ boundary, range }) {
  return boundary === undefined ? `after ${range.after ?? "the source"}, by ${range.by}` : `at ${boundary}`;
}

function likelyCause(hint) {
  return el("span", null, el("b", null, `Likely cause: ${words(hint.cause)}. `), prose(hint.next_step));
}

/** Where the lasting fault was born; else the worst boundary, and the last among equals. */
function tellingBoundary(attempt) {
  if (!attempt) return 0;
  const origin = attempt.origins.find((one) => one.healed_at === undefined) ?? attempt.origins[0];
  if (origin) return birthplace(attempt, origin);
  const last = (status) => attempt.boundaries.findLastIndex((one) => one.status === status);
  return STATUSES.map(last).find((at) => at >= 0) ?? 0;
}

function birthplace(attempt, origin) {
  return attempt.boundaries.findIndex(({ boundary }) => boundary === (origin.boundary ?? origin.range.by));
}

class CaseView {
  /** `link` holds what the address asks for: an attempt, a boundary, a frame, and the viewer's part. */
  constructor(page, link) {
    this.stored = page;
    this.address = location.hash;
    this.viewer = new Viewer(link, { onChange: (soon) => this.remember(soon), onPick: (pixel) => this.pick(pixel) });
    for (const name of ["top", "story", "filmstrip", "side", "film", "below"]) this[name] = el(`div.${name}`);
    const { attempts, fixture } = page.case;
    const asked = Number(link.get("attempt")) - 1;
    const attempt = attempts[asked]?.boundaries.length ? asked : page.attempt;
    this.bench = el("div.bench", null, el("div.main", null, this.viewer.node, this.film), this.side);
    this.node = el(
      "article.case",
      null,
      this.top,
      this.story,
      overview.kind === "run" && this.filmstrip,
      attempt !== undefined && this.bench,
      this.below,
    );
    this.frame = Math.trunc(link.get("frame")) || undefined;
    const boundary = fixture.boundaries.findIndex(({ name }) => name === link.get("boundary"));
    this.chosen = { attempt, boundary: boundary >= 0 ? boundary : tellingBoundary(attempts[attempt]) };
    this.tools = host.caseTools?.(this);
    this.show(page, false);
  }

  /** Another verdict on the same files leaves the viewer where it is. */
  show(page, remember = true) {
    this.page = page;
    return this.choose(this.chosen.attempt, this.chosen.boundary, remember);
  }

  heading() {
    const { id, status, operation, version, tiers, reused } = this.page.case;
    const tags = [
      operation,
      version && `version ${version}`,
      ...tiers,
      reused && "reused",
      this.stored.level !== "full" && `evidence: ${this.stored.level}`,
    ];
    const link = () => (this.remember(), location.href);
    return el(
      "header.heading",
      null,
      el("div.title", null, chip(status), el("h1", { title: id }, id)),
      tags.map((tag) => tag && el("span.tag", null, tag)),
      el("span.spacer"),
      this.tools?.buttons(),
      overview.kind === "run" && [copyButton(link, "Copy link"), caseStepper(id)],
    );
  }

  async choose(attempt, boundary, remember = true) {
    this.chosen = { attempt, boundary };
    const { page, tools } = this;
    replace(this.top, this.heading(), tools?.notes(), decisionNotes(page), findingList(page.case.findings));
    const tried = page.case.attempts[attempt];
    const result = tried?.boundaries[boundary];
    const [lone] = tried?.origins.length === 0 && result?.status !== "PASS" ? (result?.hints ?? []) : [];
    replace(
      this.story,
      this.origins(tried),
      lone && el("p.birth.card", null, likelyCause(lone)),
      result && notChecked(result),
    );
    replace(
      this.filmstrip,
      filmstrip(page, this.chosen, (...where) => this.choose(...where)),
    );
    if (!result) return replace(this.below, commandCard(page.commands), filesCard(page.case));
    const exhibit = page.exhibits[attempt][boundary];
    const { edit, coverage } = result;
    if (coverage) this.frame = clamp(this.frame ?? openingFrame(coverage, exhibit.frames), ...frameSpan(coverage));
    const frame = exhibit.frames.find((one) => one.frame === this.frame);
    this.places = [...framePlaces(frame), ...exhibit.places];
    const changes = this.stored.case.attempts[attempt].boundaries[boundary].edit?.changes ?? [];
    this.place = this.viewer.stage.selected = undefined;
    const own = [...result.findings, ...result.oracles.flatMap((oracle) => oracle.findings)];
    const untold = own.filter(({ message }) => !page.case.findings.some((told) => told.message.endsWith(message)));
    replace(
      this.side,
      tools?.trial.card(),
      cropsCard(
        changes,
        this.stored.exhibits[attempt][boundary].view,
        (box) => this.viewer.visit(box),
        tools?.trial.picker(changes),
      ),
      untold.length > 0 && card(`Findings at ${result.boundary}`, findingList(untold)),
      measuresCard(result),
      page.level !== "none" && card("Pixel", this.viewer.inspector),
      placesCard(this.places, edit, (index) => this.visit(index)),
      carriedCard(result),
      oracleCards(result),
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
    this.bench.classList.toggle("decided", Boolean(tried.review));
    this.bench.classList.toggle("moving", this.film.childElementCount > 0);
    if (remember) this.remember();
    await this.viewer.show(subjectOf(page, this.chosen, this.frame, changes));
  }

  origins(attempt) {
    const item = (group) => {
      const [origin] = group;
      const [hint] = origin.hints;
      const visit = async () => {
        this.frame = origin.frames[0] ?? this.frame;
        await this.choose(this.chosen.attempt, birthplace(attempt, origin));
        this.viewer.stage.canvas.scrollIntoView({ block: "nearest" });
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
    this.choose(this.chosen.attempt, this.chosen.boundary, false);
    this.remember(true);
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

  /** Keep the address a link to what is on screen. Browsers limit how often, so a gesture waits until it rests. */
  remember(soon = false) {
    clearTimeout(this.timer);
    if (soon) return void (this.timer = setTimeout(() => this.remember(), RESTING_MILLISECONDS));
    if (openCase !== this || location.hash !== this.address) return; // the reader has moved on
    const { attempts, fixture, id } = this.page.case;
    const link = {
      case: overview.kind === "run" ? id : undefined,
      attempt: attempts.length > 1 ? this.chosen.attempt + 1 : undefined,
      boundary: fixture.boundaries.length > 1 ? fixture.boundaries[this.chosen.boundary].name : undefined,
      view: this.viewer.wanted,
      against: this.viewer.against,
      frame: this.frame,
      zoom: this.viewer.stage.link,
    };
    replaceAddress(link);
    this.address = location.hash;
  }
}

// A row of boundaries for each attempt, with the births and healings marked.

import { el } from "./dom.js";
import { thumbnail } from "./loading.js";
import { icon, mark } from "./widgets.js";
import { figure, words } from "./wording.js";

/** @param {Data.Attempt} attempt @param {string} name @param {string[]} order */
function originTags(attempt, name, order) {
  const position = order.indexOf(name);
  /** @param {Data.Origin} origin */
  const suspects = ({ range }) =>
    range && position > order.indexOf(range.after ?? "") && position <= order.indexOf(range.by);
  return [
    attempt.origins.some((origin) => origin.boundary === name) && el("span.tag.origin", "origin"),
    attempt.origins.some(suspects) && el("span.tag.suspect", "origin?"),
    attempt.origins.some((origin) => origin.healed_at === name) && el("span.tag.healed", "healed"),
  ];
}

/** @param {Data.BoundaryResult} result */
function unmeasured({ status, findings }) {
  if (findings[0]) return words(findings[0].code.toLowerCase());
  return status === "ERROR" ? "not measured" : status ? "judged by oracles" : "kept, not compared";
}

/** @param {Data.Attempt} attempt @param {boolean} several */
function attemptLabel(attempt, several) {
  const facts = [
    attempt.disposition,
    attempt.latency !== undefined && `${figure(attempt.latency)} s`,
    attempt.cost !== undefined && `cost ${figure(attempt.cost)}`,
    attempt.seed !== undefined && `seed ${attempt.seed}`,
    attempt.transport_retries > 0 && `${attempt.transport_retries} resent`,
  ];
  return el(
    "div.attempt",
    el(
      "b",
      mark(attempt.status),
      several ? `${attempt.request}, attempt ${attempt.number}` : `Attempt ${attempt.number}`,
    ),
    el("span.quiet", facts.filter(Boolean).join(" · ")),
  );
}

/**
 * @param {Data.CasePage} page
 * @param {{ attempt: number, boundary: number }} chosen
 * @param {(attempt: number, boundary: number) => unknown} choose
 */
export function filmstrip(page, chosen, choose) {
  const { attempts, fixture } = page.case;
  const order = fixture.boundaries.map((boundary) => boundary.name);
  const several = new Set(attempts.map((attempt) => attempt.request)).size > 1;
  /** @param {Data.Attempt} attempt @param {number} row @param {number} column */
  const still = (attempt, row, column) => {
    const result = attempt.boundaries[column];
    const pressed = row === chosen.attempt && column === chosen.boundary;
    const attributes = {
      "aria-pressed": pressed,
      "data-focus": `${row} ${column}`,
      onclick: () => choose(row, column),
    };
    const tags = originTags(attempt, result.boundary, order);
    const caption = el(
      "span.caption",
      el("b", { title: result.boundary }, mark(result.status), el("span.cut", result.boundary)),
      el("span.quiet.cut", page.readings[row][column]?.caption ?? unmeasured(result)),
      tags.some(Boolean) && el("span.tags", tags),
    );
    return el("button.still", attributes, thumbnail(page.exhibits[row][column].view.thumbnail), caption);
  };
  /** @param {Data.Attempt} attempt @param {number} row */
  const strip = (attempt, row) =>
    el(
      "div.strip",
      { role: "group", "aria-label": `Request ${attempt.request}, attempt ${attempt.number}` },
      attemptLabel(attempt, several),
      attempt.boundaries.length > 0
        ? attempt.boundaries.map((_, column) => [column > 0 && icon("right"), still(attempt, row, column)])
        : el("p.quiet", attempt.note ?? "It returned nothing."),
    );
  return attempts.map(strip);
}

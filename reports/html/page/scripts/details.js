// What was measured at one boundary, beside the picture and below it.

import { el } from "./dom.js";
import { card, chip, GATED, mark, pairs, prose, TERMS, table } from "./widgets.js";
import { counted, day, figure, percent, whole, words } from "./wording.js";

/** @import { Box, Child } from "./types.js" */

const SHOWN_MEASURES = 5; // the broken, then those nearest to their limits; more would push the inspector out of sight

/**
 * A measure's row in the table of rules. An oracle's measure has none, and is read from its name.
 * @param {string} key
 */
export function ruleOf(key) {
  const [, region, name] = /^strict_regions\.(.*)\.(\w+)$/s.exec(key) ?? [];
  const rule = TERMS.rules.find((rule) => rule.key === (name ? `strict_regions.*.${name}` : key));
  if (rule) return { ...rule, label: rule.label.replace("*", () => region) };
  return { label: words(key), unit: /fraction$|ratio$/.test(key) ? "fraction" : "score", at_least: /^min_/.test(key) };
}

/** @param {Data.LabelledMeasure[]} measures */
function measureTable(measures) {
  /** @param {Data.LabelledMeasure} measure */
  const row = ({ rule, value, limit, held, gate, label }) => {
    const described = ruleOf(rule);
    const shown = described.unit === "fraction" ? percent : figure;
    let digits = 3; // more where rounding would make a measure look like its limit
    while (digits < 15 && value !== limit && shown(value, digits) === shown(limit, digits)) digits++;
    const atLeast = value === limit ? described.at_least : held === value > limit;
    const name = el(
      "span.rule",
      { title: `${rule} (${gate})` },
      mark(held ? "PASS" : GATED[gate]),
      label ?? described.label,
    );
    return [
      name,
      el(held ? "span" : "b.broken", { title: value }, shown(value, digits)),
      `${atLeast ? "≥" : "≤"} ${shown(limit, digits)}`,
    ];
  };
  const many = measures.length > SHOWN_MEASURES + 1;
  const broken = measures.filter(({ held }) => !held);
  /** @param {Data.LabelledMeasure} measure */
  const nearness = ({ value, limit }) => Math.min(value / limit, limit / value) || 0;
  const held = measures.filter((one) => one.held).sort((first, second) => nearness(second) - nearness(first));
  const rest = many ? held.splice(Math.max(SHOWN_MEASURES - broken.length, 0)) : [];
  /** @param {Data.LabelledMeasure[]} some */
  const listed = (some) => table(["Rule", "Measured", "Limit"], some.map(row));
  return (
    measures.length > 0 &&
    el(
      "div.measures",
      listed(many ? [...broken, ...held] : measures),
      rest.length > 0 && el("details", el("summary", `${whole(rest.length)} more held`), listed(rest)),
    )
  );
}

/**
 * A PASS vouches only for what its contract looks at.
 * @param {Data.BoundaryResult} result
 * @param {Data.Reading} [reading]
 */
export function notChecked({ status }, reading) {
  const left = status === "PASS" ? (reading?.not_checked ?? []) : [];
  return left.length > 0 && el("p.birth.card.unchecked", el("span", el("b", "Not checked: "), prose(left.join("; "))));
}

/** @param {Data.Reading} reading */
export function measuresCard({ measures, notes }) {
  return card(
    "Measures",
    measureTable(measures),
    notes.map((text) => el("p.quiet", text)),
  );
}

/** @param {Data.Listing} listing @param {(box: Box) => void} visit */
export function listingCard({ title, items }, visit) {
  /** @param {Data.Item} item */
  const item = ({ status, word, text, bbox }) =>
    el(
      "li",
      chip(status, word),
      el("span", bbox ? el("button.inline", { onclick: () => visit(bbox) }, prose(text)) : prose(text)),
    );
  return card(title, el("ul.findings.listed", items.map(item)));
}

export const DECIDED = {
  approve: ["PASS", "Approved"],
  reject: ["FAIL", "Rejected"],
  waive: ["KEPT", "Waived"],
  withdraw: ["KEPT", "Withdrawn"],
};

/** @param {Data.Decision} decision @param {string} subject @param {...Child} more */
export function decisionNote({ decision, reviewer, note, decided, expires }, subject, ...more) {
  const [status, verb] = DECIDED[decision];
  return el(
    `p.birth.card.decision.${status}`,
    el(
      "span",
      el("b", `${verb}${subject && ` (${subject})`} by ${reviewer}`),
      el("span.quiet", ` on ${day(decided)}${expires ? `, until ${day(expires)}` : ""} `),
      el("q", note),
    ),
    more,
  );
}

/**
 * What people decided, with what they were asked.
 * @param {Data.CasePage} page
 */
export function decisionNotes({ case: { attempts, waiver }, settled }) {
  const several = new Set(attempts.map(({ request }) => request)).size > 1;
  const asked = () => settled.map((question) => el("span.quiet", "In question: ", prose(question)));
  const effect = "It stays a FAIL, but that blocks nothing while the failure looks as it does here.";
  return [
    attempts.map(({ review, request }) => review && decisionNote(review, several ? `request ${request}` : "", asked())),
    waiver && decisionNote(waiver, "", el("span.quiet", effect)),
  ];
}

/** @param {Data.Hint[]} hints */
export function hintsCard(hints) {
  /** @param {Data.Hint} hint */
  const item = (hint) =>
    el(
      "div.hint",
      el("p", el("b", `${words(hint.cause)}:`), " ", prose(hint.message)),
      el("p.quiet", prose(hint.next_step)),
      Object.keys(hint.evidence).length > 0 &&
        el("details", el("summary", "Evidence"), pairs(Object.entries(hint.evidence))),
    );
  return hints.length > 0 && card("Hints", hints.map(item));
}

/** @param {Data.Place} place */
export function placeDetail({ detail, severity }) {
  return severity === undefined ? detail : `severity ${figure(severity, 2)}, ${detail}`;
}

/** @param {Data.Place[]} places @param {string | undefined} note @param {(place: Data.Place) => void} visit */
export function placesCard(places, note, visit) {
  /** @param {Data.Place} place */
  const item = (place) =>
    el(
      "button.place",
      { onclick: () => visit(place) },
      el(place.failing ? "b" : "span", place.label),
      el("span.quiet", `[${place.bbox?.join(", ")}]`),
      el("span", placeDetail(place)),
    );
  return places.length > 0 && card("Places", el("div.places", places.map(item)), note && el("p.quiet", note));
}

/** @param {Data.BoundaryResult} result */
export function oracleCards({ oracles }) {
  /** @param {Data.OracleResult} oracle */
  const one = (oracle) =>
    card(
      `Oracle: ${oracle.name}`,
      el("p", chip(oracle.status), " ", prose(oracle.message)),
      oracle.content.length > 0 && pairs(oracle.content.map(({ label, text }) => [label, el("q.read", text)])),
      measureTable(oracle.measures),
      el(
        "details",
        el("summary", "Evidence and settings"),
        pairs([
          ["claim", oracle.claim],
          ["gate", oracle.gate],
          ...Object.entries(oracle.evidence),
          ...Object.entries(oracle.settings),
        ]),
      ),
    );
  return oracles.map(one);
}

/** @param {Data.Reading} reading @param {Data.BoundaryResult} result @param {Data.Boundary} boundary */
export function comparisonCard({ facts, contract }, { step }, { gate }) {
  const since = step?.predecessor && [
    `since ${step.predecessor}`,
    `${counted(step.changed, "protected pixel")} changed`,
  ];
  return card(
    "Comparison",
    pairs([["gate", gate], ...(since ? [since] : []), ...facts]),
    el("details", el("summary", "The whole contract"), pairs(Object.entries(contract))),
  );
}

/** @param {Data.Case} stored @param {Data.Attempt} [attempt] */
export function filesCard({ fixture, hashes }, attempt) {
  /** @param {Data.Media} media */
  const form = ({ format, width, height, depth = 8 }) =>
    `${format} ${width}×${height}${depth > 8 ? ` ${depth}-bit` : ""}`;
  /** @param {string} role @param {Pick<Data.File, "name" | "media" | "sha256">} [file] */
  const row = (role, file) =>
    file
      ? [[role, el("span.path", file.name), file.media && form(file.media), el("code.hash", file.sha256 ?? "none")]]
      : [];
  const rows = [
    row("source", fixture.source),
    row("mask", fixture.mask?.file),
    row("targets", fixture.targets),
    ...fixture.boundaries.flatMap((one) => [
      row(`${one.name} source`, one.source),
      row(`${one.name} mask`, one.mask?.file),
    ]),
    ...fixture.oracles.flatMap((use) => Object.entries(use.files)).map((entry) => row(...entry)),
    ...(attempt?.boundaries ?? []).map((result) => row(result.boundary, result.artifact)),
    ...Object.entries(attempt?.exchange ?? {}).map((entry) => row(...entry)),
    hashes.contract ? row("contract", { name: "", sha256: hashes.contract }) : [],
  ];
  return card("Files", el("div.files", table(["Role", "Name", "Form", "SHA-256"], rows.flat())));
}

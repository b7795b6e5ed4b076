// What was measured at one boundary, beside the picture and below it.

const SHOWN_MEASURES = 5; // the broken, then those nearest to their limits; more would push the inspector out of sight
const GATED = { block: "FAIL", review: "REVIEW", report: "KEPT" };

/** A measure's row in the table of rules. An oracle's measure has none, and is read from its name. */
function ruleOf(key) {
  const [, region, name] = /^strict_regions\.(.*)\.(\w+)$/s.exec(key) ?? [];
  const rule = TERMS.rules.find((rule) => rule.key === (name ? `strict_regions.*.${name}` : key));
  if (rule) return { ...rule, label: rule.label.replace("*", () => region) };
  return { label: words(key), unit: /fraction$|ratio$/.test(key) ? "fraction" : "score", at_least: /^min_/.test(key) };
}

function measureTable(measures) {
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
  const nearness = ({ value, limit }) => Math.min(value / limit, limit / value) || 0;
  const held = measures.filter((one) => one.held).sort((first, second) => nearness(second) - nearness(first));
  const rest = many ? held.splice(Math.max(SHOWN_MEASURES - broken.length, 0)) : [];
  const listed = (some) => table(["Rule", "Measured", "Limit"], some.map(row));
  return (
    measures.length > 0 &&
    el(
      "div.measures",
      null,
      listed(many ? [...broken, ...held] : measures),
      rest.length > 0 && el("details", null, el("summary", null, `${whole(rest.length)} more held`), listed(rest)),
    )
  );
}

/** A coverage result states its worst figures for each target; here they stand beside the contract's limits. */
function coverageMeasures({ targets, contract, policy }) {
  const required = targets.filter((target) => target.required);
  if (policy !== "target_coverage_every_frame" || required.length === 0) return [];
  const covered = Math.min(...required.map((target) => target.min_covered_ratio));
  const details = required.map((target) => target.max_visible_detail).filter((detail) => detail !== undefined);
  const [least, most, detail] = [contract.min_covered_ratio, contract.max_visible_detail, Math.max(...details)];
  return [
    {
      rule: "min_covered_ratio",
      label: "Least covered target",
      value: covered,
      limit: least,
      held: covered >= least,
      gate: contract.gates.coverage,
    },
    contract.concealment &&
      details.length > 0 && {
        rule: "max_visible_detail",
        label: "Most visible detail",
        value: detail,
        limit: most,
        held: detail <= most,
        gate: contract.gates.concealment,
      },
  ].filter(Boolean);
}

/** A PASS vouches only for what its contract looks at. */
function notChecked({ status, edit }) {
  const left = status === "PASS" ? (edit?.not_checked ?? []) : [];
  return (
    left.length > 0 &&
    el("p.birth.card.unchecked", null, el("span", null, el("b", null, "Not checked: "), prose(left.join("; "))))
  );
}

function measuresCard({ edit, coverage }) {
  if (edit)
    return card(
      "Measures",
      measureTable(edit.measures),
      el("p.quiet", null, `A pixel has changed when its delta is above ${edit.contract.channel_tolerance}.`),
    );
  if (!coverage) return undefined;
  const frames =
    coverage.kind === "image"
      ? `Processing was found in ${counted(coverage.tracks.length, "region")}.`
      : `${whole(coverage.processed_frames)} of ${counted(coverage.frame_count, "frame")} show processing.`;
  const found = ({ detector, type, tracks, doubtful_tracks: doubtful, frames: count }) =>
    `${detector} found ${counted(tracks, type)} on ${counted(count, "frame")}` +
    (doubtful ? `, and ${whole(doubtful)} that it is unsure of.` : ".");
  return card(
    "Measures",
    measureTable(coverageMeasures(coverage)),
    [frames, ...(coverage.found ?? []).map(found)].map((text) => el("p.quiet", null, text)),
  );
}

function carriedCard({ coverage }) {
  const statuses = { exposed: "FAIL", redacted: "PASS", unexplained: "REVIEW" };
  const item = ({ where, state, message }) =>
    el("li", null, chip(statuses[state], state), el("span", null, prose(message || where)));
  const carried = coverage?.carried ?? [];
  return carried.length > 0 && card("Other pictures in the file", el("ul.findings", null, carried.map(item)));
}

const DECIDED = { approve: ["PASS", "Approved"], reject: ["FAIL", "Rejected"], waive: ["KEPT", "Waived"] };

function day(time) {
  return time.slice(0, 10);
}

/** What people decided, with what they were asked. */
function decisionNotes({ case: { attempts, waiver }, settled }) {
  const several = new Set(attempts.map(({ request }) => request)).size > 1;
  const note = ({ decision, reviewer, note: text, decided, expires }, request) => {
    const [status, verb] = DECIDED[decision];
    return el(
      `p.birth.card.decision.${status}`,
      null,
      el(
        "span",
        null,
        el("b", null, `${verb}${request ? ` (request ${request})` : ""} by ${reviewer}`),
        el("span.quiet", null, ` on ${day(decided)}${expires ? `, until ${day(expires)}` : ""} `),
        el("q", null, text),
      ),
      expires
        ? el("span.quiet", null, "It stays a FAIL, but blocks nothing unless it gets worse.")
        : settled.map((question) => el("span.quiet", null, "In question: ", prose(question))),
    );
  };
  return [attempts.map(({ review, request }) => review && note(review, several && request)), waiver && note(waiver)];
}

function hintsCard(hints) {
  const item = (hint) =>
    el(
      "div.hint",
      null,
      el("p", null, el("b", null, `${words(hint.cause)}:`), " ", prose(hint.message)),
      el("p.quiet", null, prose(hint.next_step)),
      Object.keys(hint.evidence).length > 0 &&
        el("details", null, el("summary", null, "Evidence"), pairs(Object.entries(hint.evidence))),
    );
  return hints.length > 0 && card("Hints", hints.map(item));
}

function placesCard(places, edit, visit) {
  const item = (place, index) =>
    el(
      "button.place",
      { onclick: () => visit(index), "data-place": index },
      el(place.failing ? "b" : "span", null, place.label),
      el("span.quiet", null, `[${place.bbox.join(", ")}]`),
      el("span", null, place.detail),
    );
  const more =
    edit?.components_truncated && `The largest ${edit.components.length} of ${whole(edit.component_count)} components.`;
  return (
    places.length > 0 && card("Places", el("div.places", null, places.map(item)), more && el("p.quiet", null, more))
  );
}

function oracleCards({ oracles }) {
  const one = (oracle) =>
    card(
      `Oracle: ${oracle.name}`,
      el("p", null, chip(oracle.status), " ", prose(oracle.message)),
      oracle.content?.length > 0 && pairs(oracle.content.map(({ label, text }) => [label, el("q.read", null, text)])),
      measureTable(oracle.measures),
      el(
        "details",
        null,
        el("summary", null, "Evidence and settings"),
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

function comparisonCard({ edit, coverage, step }, boundary) {
  const found = edit ?? coverage;
  if (!found) return undefined;
  const share = (changed, pixels) => `${whole(changed)} of ${whole(pixels)} pixels changed`;
  const { metrics } = found;
  const facts = [
    ["gate", boundary.gate],
    edit && ["protected", share(edit.protected_changed, edit.protected_pixels)],
    edit && ["requested", share(edit.requested_changed, edit.requested_pixels)],
    step?.predecessor && [`since ${step.predecessor}`, `${counted(step.changed, "protected pixel")} changed`],
    edit && [
      "colour",
      edit.source_color === edit.candidate_color ? edit.source_color : `${edit.source_color} → ${edit.candidate_color}`,
    ],
    metrics && [
      "metrics",
      ["mse", "psnr", "ssim"]
        .filter((name) => name in metrics)
        .map((name) => `${name.toUpperCase()} ${figure(metrics[name])}`)
        .join(", "),
    ],
    coverage && ["policy", words(coverage.policy)],
    coverage?.reference_rate && ["frame rate", `${coverage.reference_rate} → ${coverage.candidate_rate}`],
    ...found.transforms.map((transform) => ["applied", transform.message]),
    ...(found.notes ?? []).map((note) => ["note", note]),
  ];
  const contract = el(
    "details",
    null,
    el("summary", null, "The whole contract"),
    pairs(Object.entries(found.contract)),
  );
  return card("Comparison", pairs(facts.filter(Boolean)), contract);
}

function filesCard({ fixture, hashes }, attempt) {
  const files = [
    [fixture.kind === "coverage" ? "reference" : "source", fixture.source],
    ["mask", fixture.mask?.file],
    ["targets", fixture.targets],
    ...fixture.boundaries.flatMap((one) => [
      [`${one.name} source`, one.source],
      [`${one.name} mask`, one.mask?.file],
    ]),
    ...fixture.oracles.flatMap((use) => Object.entries(use.files)),
    ...(attempt?.boundaries ?? []).map((result) => [result.boundary, result.artifact]),
    ...Object.entries(attempt?.exchange ?? {}),
    ["contract", hashes.contract && { name: "", sha256: hashes.contract }],
  ];
  const form = (media) =>
    media &&
    [media.format, `${media.width}×${media.height}`, media.depth > 8 && `${media.depth}-bit`].filter(Boolean).join(" ");
  const row = ([role, file]) => [
    role,
    el("span.path", null, file.name),
    form(file.media),
    el("code.hash", null, file.sha256 ?? "none"),
  ];
  return card(
    "Files",
    el("div.files", null, table(["Role", "Name", "Form", "SHA-256"], files.filter(([, file]) => file).map(row))),
  );
}

// A row of boundaries for each attempt, with the births and healings marked.

function originTags(attempt, name, order) {
  const position = order.indexOf(name);
  const suspects = ({ range }) => range && position > order.indexOf(range.after) && position <= order.indexOf(range.by);
  return [
    attempt.origins.some((origin) => origin.boundary === name) && el("span.tag.origin", null, "origin"),
    attempt.origins.some(suspects) && el("span.tag.suspect", null, "origin?"),
    attempt.origins.some((origin) => origin.healed_at === name) && el("span.tag.healed", null, "healed"),
  ];
}

function resultFigure({ status, edit, coverage, findings }) {
  const broken = (code) => findings.some((finding) => finding.code === code);
  if (edit && findings[0]?.code === "REQUESTED_UNCHANGED")
    return `${percent(edit.requested_changed_fraction, 2)} of mask edited`;
  if (edit?.changes.length > 0) return counted(edit.changes.length, "change");
  if (edit?.local_changes.length > 0) return `${counted(edit.local_changes.length, "place")} above drift`;
  // Under drift, a count of changed pixels is a count of codec noise.
  if (edit?.contract.max_local_change && !broken("PROTECTED_CHANGED"))
    return findings[0] ? words(findings[0].code.toLowerCase()) : "only drift outside";
  if (edit) return `${whole(edit.protected_changed + (broken("HALO_CHANGED") ? edit.halo.changed : 0))} px outside`;
  if (coverage?.failed_frames.length === 0 && status !== "PASS" && findings[0])
    return words(findings[0].code.toLowerCase());
  if (coverage?.kind === "image")
    return `${coverage.targets.filter((one) => one.failed_frames).length} of ${counted(coverage.targets.length, "target")} fail`;
  if (coverage) return `${whole(coverage.failed_frames.length)} of ${counted(coverage.frame_count, "frame")} fail`;
  return findings[0]
    ? words(findings[0].code.toLowerCase())
    : status === "ERROR"
      ? "not measured"
      : status
        ? "judged by oracles"
        : "kept, not compared";
}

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
    null,
    el(
      "b",
      null,
      mark(attempt.status),
      several ? `${attempt.request}, attempt ${attempt.number}` : `Attempt ${attempt.number}`,
    ),
    el("span.quiet", null, facts.filter(Boolean).join(" · ")),
  );
}

function filmstrip(page, chosen, choose) {
  const { attempts, fixture } = page.case;
  const order = fixture.boundaries.map((boundary) => boundary.name);
  const several = new Set(attempts.map((attempt) => attempt.request)).size > 1;
  const still = (attempt, row) => (result, column) => {
    const pressed = row === chosen.attempt && column === chosen.boundary;
    const attributes = {
      "aria-pressed": pressed,
      "data-focus": `${row} ${column}`,
      onclick: () => choose(row, column),
    };
    const tags = originTags(attempt, result.boundary, order);
    const caption = el(
      "span.caption",
      null,
      el("b", { title: result.boundary }, mark(result.status), el("span.cut", null, result.boundary)),
      el("span.quiet.cut", null, resultFigure(result)),
      tags.some(Boolean) && el("span.tags", null, tags),
    );
    return el("button.still", attributes, thumbnail(page.exhibits[row][column].view.thumbnail), caption);
  };
  const strip = (attempt, row) =>
    el(
      "div.strip",
      { role: "group", "aria-label": `Request ${attempt.request}, attempt ${attempt.number}` },
      attemptLabel(attempt, several),
      attempt.boundaries.length > 0
        ? attempt.boundaries.map(still(attempt, row)).map((one, column) => [column > 0 && icon("right"), one])
        : el("p.quiet", null, attempt.note ?? "It returned nothing."),
    );
  return attempts.map(strip);
}

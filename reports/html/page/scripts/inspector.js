// One pixel's samples, read from the decoded arrays and never from a canvas.

const DRIFT_CELL = 4;

function sampleRow(name, role, layer, [x, y]) {
  const samples = sampleAt(layer, x, y);
  if (!samples) return undefined;
  const peak = 2 ** layer.depth - 1;
  const values = [...samples, peak].slice(0, 4);
  const [red, green, blue, alpha] = values.map((value) => value / peak);
  const color = layer.inks ? "none" : `rgb(${red * 255} ${green * 255} ${blue * 255} / ${alpha})`;
  const form = [layer.inks && "CMYK", layer.depth === 16 && "16-bit"].filter(Boolean).join(" ");
  const swatch = el("span.sample", null, el("i", { style: { background: color } }));
  const heading = el("th", { title: name }, swatch, name, form && el("small", null, ` ${form}`));
  return el(
    "tr",
    { "data-samples": role },
    heading,
    values.map((value) => el("td", null, String(value))),
  );
}

/** The largest difference between two pictures' pixels as they show over black and over white, in 8-bit levels. */
function renderedDelta(pictures, [x, y]) {
  const [first, second] = pictures.map((layer) => {
    const [red, green, blue, alpha = 1] = sampleAt(layer, x, y)?.map((value) => value / (2 ** layer.depth - 1)) ?? [];
    return [0, 1].flatMap((backdrop) => [red, green, blue].map((value) => value * alpha + backdrop * (1 - alpha)));
  });
  const delta = Math.round(255 * Math.max(...first.map((value, at) => Math.abs(value - second[at]))));
  return Number.isNaN(delta) ? undefined : delta;
}

/** With a `rival` on screen in place of the source, it is read in place of the source. */
function inspection({ name, sourceName, isCoverage, edit }, loaded, rival, pixel) {
  const layers = rival ? { ...loaded, source: rival.shown, stored_source: rival.stored, drift: undefined } : loaded;
  if (rival) sourceName = rival.name;
  if (!layers.source && !layers.candidate) return el("p.quiet", null, "This report holds no samples of this artifact.");
  if (!pixel) return el("p.quiet", null, "Point at the picture to read its samples, and click to hold one.");
  const [x, y] = pixel;
  const [bits] = sampleAt(layers.zones, x, y) ?? [];
  const zone = ["strict", "requested", "halo", "protected"].find((one) => bits & ZONES[one]);
  const delta = rival ? renderedDelta([layers.source, layers.candidate], pixel) : sampleAt(layers.delta, x, y)?.[0];
  const [drift] = sampleAt(layers.drift, x, y, DRIFT_CELL) ?? [];
  const inks = layers.stored_source?.inks && layers.stored_candidate?.inks; // then the inks are what was compared
  const rows = [
    sampleRow(sourceName, "source", layers.stored_source ?? layers.source, pixel),
    sampleRow(name, "candidate", layers.stored_candidate ?? layers.candidate, pixel),
    !inks && layers.stored_source && sampleRow(`${sourceName}, compared`, "compared source", layers.source, pixel),
    !inks && layers.stored_candidate && sampleRow(`${name}, compared`, "compared candidate", layers.candidate, pixel),
  ].filter(Boolean);
  const aligned = !layers.stored_candidate && edit?.transforms.some(({ kind }) => kind === "reframe");
  const channels = [...(inks ? "CMYK" : "RGBA")].map((channel) => el("th", null, channel));
  return [
    el(
      "p.position",
      null,
      el("b", null, `x ${x}, y ${y}`),
      zone && el("span.tag", null, zone === "strict" ? "strict region" : zone),
      sampleAt(layers.failing, x, y)?.[0] === 1 && el("span.tag.origin", null, "failing"),
      el("span.spacer"),
      drift !== undefined && el("span", null, `drift ${figure(drift / 100)}`),
      delta !== undefined && el("b", { "data-delta": delta }, `delta ${delta}`),
    ),
    rows.length > 0
      ? el(
          "table.samples",
          null,
          el(
            "tr",
            null,
            el("th.quiet", null, isCoverage ? "As decoded" : aligned ? "As aligned" : "As stored"),
            channels,
          ),
          rows,
        )
      : el("p.quiet", null, "This report holds no samples of this pixel."),
  ];
}

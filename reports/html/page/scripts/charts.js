// The plots. Each repeats its figures as text.

import { el, svg } from "./dom.js";
import { card } from "./widgets.js";
import { counted, figure, percent, whole } from "./wording.js";

/** @param {Data.Histogram} [histogram] @param {number} [tolerance] */
export function histogramCard(histogram, tolerance) {
  if (!histogram || tolerance === undefined) return undefined;
  /** @param {string} name @param {number[]} counts */
  const plot = (name, counts) => {
    const span = Math.max(counts.length, tolerance + 2, 16);
    const top = Math.log10(Math.max(...counts, 1) + 1);
    /** @param {number} count @param {number} delta */
    const bar = (count, delta) => {
      const height = Math.max((Math.log10(count + 1) / top) * 48, 2);
      const shape = {
        x: delta,
        y: 48 - height,
        width: span > 80 ? 1 : 0.85,
        height,
        class: delta > tolerance ? name : "within",
      };
      return count > 0 && svg("rect", shape, svg("title", `delta ${delta}: ${counted(count, "pixel")}`));
    };
    const over = counts.slice(tolerance + 1).reduce((sum, count) => sum + count, 0);
    const summary = `${name}: ${counted(over, "pixel")} above ${tolerance}`;
    return el(
      "figure.histogram",
      el("figcaption", summary),
      svg(
        "svg",
        {
          viewBox: `${-span / 100} 0 ${span * 1.01} 48`,
          preserveAspectRatio: "none",
          role: "img",
          "aria-label": summary,
        },
        counts.map(bar),
        svg("path", { d: `M${tolerance + 0.93} 0v48` }),
      ),
      el("div.axis", el("span", "0"), el("span", String(span - 1))),
    );
  };
  const note = el("p.quiet", "Pixels at each delta, on a log scale. The dashed line is the tolerance.");
  return card("Delta histogram", plot("protected", histogram.protected), plot("requested", histogram.requested), note);
}

/** @param {string} label @param {Data.Rate} rate @param {number} reach */
function rateRow(label, { count, total, rate = 0, low, high, unscored, in_review: waiting }, reach) {
  /** @param {number} share */
  const along = (share) => `${(share / reach) * 100}%`;
  const scored = total > 0;
  const marks = scored && [
    el("i.interval", { style: { left: along(low), width: along(high - low) } }),
    el("i.point", { style: { left: along(rate) } }),
  ];
  const text = scored ? `${whole(count)}/${whole(total)} (${percent(low, 2)} to ${percent(high, 2)})` : "none scored";
  return el(
    "div.rate",
    el("span.cut", { title: label }, label),
    el("b", scored ? percent(rate) : ""),
    el(
      "span.quiet",
      text,
      waiting > 0 && `, ${whole(waiting)} in review`,
      unscored > 0 && `, ${whole(unscored)} unscored`,
    ),
    el("span.track", marks),
  );
}

/** @param {Data.AttemptSummary} statistics */
export function ratesCard(statistics) {
  /** @type {[string, Data.Rate][]} */
  const rows = [
    ["First attempts", statistics.first_attempt_violations],
    ["Delivered", statistics.delivered_violations],
  ];
  /** @type {[string, Data.Rate][]} */
  const operations = statistics.operations.map((one) => [
    one.operation ?? "no operation",
    one.first_attempt_violations,
  ]);
  const highest = Math.max(...[...rows, ...operations].map(([, rate]) => rate.high));
  const reach = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1].find((one) => one >= highest) ?? 1;
  /** @param {typeof rows} entries */
  const plot = (entries) => entries.map(([label, rate]) => rateRow(label, rate, reach));
  const axis = () =>
    el(
      "div.axis",
      [0, reach / 2, reach].map((share) => el("span", percent(share))),
    );
  return card(
    "Violation rates",
    plot(rows),
    axis(),
    operations.length > 1 && el("details", el("summary", "First attempts by operation"), plot(operations), axis()),
    el(
      "p.quiet",
      "With 95% intervals.",
      statistics.sample.small &&
        ` ±${percent(statistics.sample.precision)} takes about ${whole(statistics.sample.requests_needed)} requests.`,
    ),
  );
}

/** @param {Data.AttemptSummary} statistics */
export function attemptsCard(statistics) {
  const counts = Object.entries(statistics.attempt_counts);
  const most = Math.max(...counts.map(([, requests]) => requests));
  /** @param {[string, number]} entry */
  const bar = ([attempts, requests]) =>
    el(
      "div.bar",
      el("span", counted(Number(attempts), "attempt")),
      el("span.track", el("i", { style: { width: `${(requests / most) * 100}%` } })),
      el("b", whole(requests)),
    );
  const facts = [
    `${counted(statistics.requests, "request")} took ${counted(statistics.attempts, "attempt")}.`,
    statistics.exhausted_requests > 0 && `${whole(statistics.exhausted_requests)} delivered nothing.`,
    statistics.retry_latency && `Retries took ${figure(statistics.retry_latency)} s.`,
    statistics.retry_cost && `Retries cost ${figure(statistics.retry_cost)}.`,
  ];
  return card("Attempts for each request", counts.map(bar), el("p.quiet", facts.filter(Boolean).join(" ")));
}

// Numbers and names as a reader sees them.

/** @param {number} value */
export function whole(value) {
  return value.toLocaleString("en-US");
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} value @param {number} digits */
export function figure(value, digits = 4) {
  return Number.isInteger(value) ? whole(value) : value.toLocaleString("en-US", { maximumSignificantDigits: digits });
}

/** @param {number} value @param {number} digits @returns {string} */
export function percent(value, digits = 3) {
  const text = figure(value * 100, digits);
  return text === "100" && value < 1 && digits < 15 ? percent(value, digits + 1) : `${text}%`;
}

/** @param {string} name */
export function words(name) {
  return name === "drifting" ? "out of range" : name.replaceAll("_", " ");
}

/** @param {string} time */
export function day(time) {
  return time.slice(0, 10);
}

// SPDX-License-Identifier: MIT
// Numbers as text, and text as elements. Names only ever become text nodes.

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step - 0.05 && unit + 1 < units.length; unit++) value /= step;
  // Times are estimates, and get fewer digits.
  const decimals = unit && (step === 1024 || value < 10) ? 1 : 0;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} value @param {Unit} unit */
function inUnits(value, unit) {
  if (unit === "bytes") return scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);
  if (unit === "nanoseconds") return scaled(value, 1000, ["ns", "µs", "ms", "s"]);
  return value.toLocaleString("en-US") + (unit === "cycles" ? " cycles" : "");
}

/**
 * A tilde marks an estimate.
 * @param {number} value
 * @param {Metric} metric
 */
function amountText(value, metric, estimated = false) {
  return (value && (estimated || metric.unit === "nanoseconds") ? "~" : "") + inUnits(value, metric.unit);
}

/** @param {Row[]} rows @param {Metric} metric */
function totalText(rows, metric, old = false) {
  return amountText(totalOf(rows, metric, old), metric, rows.some((row) => row.estimated));
}

/** @param {number} part @param {number} whole */
function percentText(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** @param {number} old @param {number} value @param {Metric} metric */
function changeText(old, value, metric) {
  if (old === value) return "no change";
  const sign = value > old ? "+" : "−";
  const size = Math.abs(value - old);
  const share = !old ? "appeared" : !value ? "vanished" : sign + percentText(size, old);
  return `${sign}${inUnits(size, metric.unit)} (${share})`;
}

/** @param {string} selector */
function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} className @param {() => void} action @param {...(Node | string)} children */
function button(className, action, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", action);
  return made;
}

/** @param {number} amount @param {number} whole */
function shareBar(amount, whole) {
  const fill = element("span", "");
  const bar = element("span", "share", fill);
  bar.title = fill.style.width = percentText(amount, whole);
  return bar;
}

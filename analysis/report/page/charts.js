// SPDX-License-Identifier: MIT
// The size histogram and the timelines.

const SIZE_BUCKETS = 32;

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string} subject
 * @property {number[]} values
 * @property {string[]} ticks The labels of the axis, evenly spaced.
 * @property {(index: number) => string} describe
 */

/**
 * Draws bars, and reads out the one under the pointer or the arrow keys; at first the tallest.
 * @param {HTMLElement} section
 * @param {Chart} chart
 */
function drawChart(section, { title, subject, values, ticks, describe }) {
  const tallest = Math.max(0, ...values);
  section.hidden = !tallest;
  if (!tallest) return;

  const readout = element("output", "");
  const bars = element("div", "bars");
  let current = 0;
  const moveTo = (/** @type {number} */ index) => {
    if (!(index in values)) return;
    bars.children[current].classList.remove("current");
    bars.children[(current = index)].classList.add("current");
    readout.textContent = describe(index);
  };
  values.forEach((value, index) => {
    const bar = element("span", "");
    bar.style.height = value ? `max(1px, ${percentText(value, tallest)})` : "0";
    bars.appendChild(element("span", "", bar)).addEventListener("mouseenter", () => moveTo(index));
  });
  bars.tabIndex = 0;
  bars.setAttribute("role", "img");
  bars.setAttribute("aria-label", `${title}; the left and right arrows read its bars`);
  bars.addEventListener("keydown", ({ key }) => {
    moveTo(current + Number(key === "ArrowRight") - Number(key === "ArrowLeft"));
  });
  moveTo(values.indexOf(tallest));
  section.replaceChildren(
    element("h2", "", title, " ", element("span", "quiet", subject)),
    bars,
    element("div", "axis quiet", ...ticks.map((tick) => element("span", "", tick))),
    readout,
  );
}

/**
 * Bucket 0 is size 0, and bucket N starts at 2 to the power N - 1.
 * @param {number} bucket
 */
function bucketStart(bucket) {
  return inUnits(bucket && 2 ** (bucket - 1), "bytes").replace(".0", "");
}

/** @param {number} bucket */
function bucketText(bucket) {
  if (bucket < 2) return bucketStart(bucket);
  const end = bucket + 1 < SIZE_BUCKETS ? `to under ${bucketStart(bucket + 1)}` : "or more";
  return `${bucketStart(bucket)} ${end}`;
}

/** @param {Row[]} rows @param {string} subject */
function drawSizes(rows, subject) {
  /** @type {number[]} */
  const counts = new Array(SIZE_BUCKETS).fill(0);
  for (const row of rows)
    row.sizes.forEach((count, index) => (counts[row.firstBucket + index] += count));
  const used = counts.flatMap((count, bucket) => (count ? [bucket] : []));
  const step = Math.max(2, Math.ceil((Math.max(...used) + 1 - Math.min(...used)) / 4));
  const first = Math.min(...used, SIZE_BUCKETS - 4 * step);
  const about = rows.some((row) => row.estimated) ? "~" : "";
  drawChart(part("#sizes"), {
    title: "Calls by size",
    subject,
    values: counts.slice(first, first + 4 * step),
    ticks: [0, 1, 2, 3, 4].map((tick) => bucketStart(first + tick * step)),
    describe: (index) =>
      `${bucketText(first + index)}: ${about}${inUnits(counts[first + index], "count")}`,
  });
}

/** @param {Timeline} timeline */
function drawTimelines({ stepNs, heap, copied }) {
  const after = (/** @type {number} */ steps) => inUnits(steps * stepNs, "nanoseconds");
  const ticks = ["start", after(heap.length / 2), after(heap.length)];
  drawChart(part("#heap-size"), {
    title: "Heap size",
    subject: "whole recording, at intervals",
    values: heap,
    ticks,
    describe: (index) => `${inUnits(heap[index], "bytes")} at ${after(index + 1)}`,
  });
  drawChart(part("#copy-rate"), {
    title: "Copy rate",
    subject: "whole recording, averaged",
    values: copied,
    ticks,
    describe: (index) =>
      `~${inUnits((copied[index] * 1e9) / stepNs, "bytes")}/s at ${after(index + 1)}`,
  });
}

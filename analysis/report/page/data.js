// SPDX-License-Identifier: MIT
// The profile, as page.c writes it. These scripts share one scope.
"use strict";

/**
 * @typedef {"count" | "bytes" | "nanoseconds" | "cycles"} Unit
 * @typedef {{name: string, title: string, unit: Unit, adds: boolean, kinds: number}} MetricData
 *   `kinds` has a bit for each kind that has the metric.
 * @typedef {{id: string, why: string, advice: string, stack: string[]}} Finding
 * @typedef {{stepNs: number, heap: number[], copied: number[]}} Timeline
 * @typedef {{command: string, complete: boolean, remarks: string[], warnings: string[],
 *   findings: Finding[], timeline: Timeline}} Recording
 * @typedef {[kind: number, op: number, call: number, caller: number, detail: number,
 *   estimated: number, old: number, firstBucket: number, sizes: number[],
 *   values: number[]]} RowData
 * @typedef {{name: string, place: string, ns: number, kind: string, caller: number}} Ranked
 *
 * @typedef {object} Data
 * @property {MetricData[]} metrics
 * @property {{name: string, metric: number, ownNs: number}[]} kinds Their part of the ranked time.
 * @property {Recording} recording
 * @property {Recording} [oldRecording]
 * @property {RowData[]} rows Trailing zeroes are left out of `values`.
 * @property {Ranked[]} ranking The functions of the text report's TIME.
 * @property {number[]} calls Pairs of a parent call and a frame. Call 0 is the root.
 * @property {[name: number, fullName: number, place: number, origin: number][]} frames
 * @property {string[]} strings
 */

/**
 * @typedef {MetricData & {index: number}} Metric
 * @typedef {{name: string, fullName: string, place: string, origin: number}} Frame
 * @typedef {{op: Frame, call: number, caller: Frame, detail: string, estimated: boolean,
 *   old: boolean, values: number[], firstBucket: number, sizes: number[]}} Row
 * @typedef {{name: string, title: string, event: string, rows: Row[], metrics: Metric[],
 *   usualMetric: Metric, ownNs: number}} Kind
 */

const ORIGIN_OPERATION = 3;

/** @type {Record<string, [title: string, event: string]>} */
const KIND_WORDS = {
  copy: ["Copies", "calls"],
  fill: ["Fills", "calls"],
  heap: ["Heap", "calls"],
  map: ["Mappings", "calls"],
  io: ["I/O", "calls"],
  fault: ["Page faults", "faults"],
  kernel: ["Kernel", "samples"],
  access: ["Accesses", "samples"],
};

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const comparing = data.oldRecording !== undefined;

/** @type {Frame[]} */
const stackFrames = data.frames.map(([name, fullName, place, origin]) => ({
  name: data.strings[name],
  fullName: data.strings[fullName],
  place: data.strings[place],
  origin,
}));

/**
 * The value for a key, which `create` makes the first time.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => V} create
 */
function ensure(map, key, create) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} amount
 */
function sum(items, amount) {
  return items.reduce((total, item) => total + amount(item), 0);
}

/** @param {Row} row @param {Metric} metric */
function amountOf(row, metric) {
  return row.values[metric.index] ?? 0;
}

/** @param {Metric} metric @param {number} one @param {number} other */
function combine(metric, one, other) {
  return metric.adds ? one + other : Math.max(one, other);
}

/**
 * The total of the new rows, or of the old.
 * @param {Row[]} rows
 * @param {Metric} metric
 */
function totalOf(rows, metric, old = false) {
  let total = 0;
  for (const row of rows)
    if (row.old === old) total = combine(metric, total, amountOf(row, metric));
  return total;
}

/**
 * The row's frames, from its operation to the outermost caller.
 * @param {Row} row
 */
function stackOf(row) {
  const stack = [row.op];
  for (let call = row.call; call; call = data.calls[2 * call]) {
    stack.push(stackFrames[data.calls[2 * call + 1]]);
  }
  return stack;
}

/**
 * Turns a test of frames into a test of whether a row has such a frame.
 * @param {(frame: Frame) => boolean} test
 * @returns {(row: Row) => boolean}
 */
function passesThrough(test) {
  const hits = stackFrames.map(test);
  const passes = new Uint8Array(data.calls.length / 2);
  for (let call = 1; call < passes.length; call++) {
    passes[call] = passes[data.calls[2 * call]] || Number(hits[data.calls[2 * call + 1]]);
  }
  return (row) => passes[row.call] > 0 || test(row.op);
}

function rowsByKind() {
  const rows = data.kinds.map(() => /** @type {Row[]} */ ([]));
  /** @type {Map<string, Frame>} */
  const ops = new Map();
  for (const row of data.rows) {
    const [kind, op, call, caller, detail, estimated, old, firstBucket, sizes, values] = row;
    const name = data.strings[op];
    rows[kind].push({
      op: ensure(ops, name, () => ({ name, fullName: name, place: "", origin: ORIGIN_OPERATION })),
      caller: stackFrames[caller],
      detail: data.strings[detail],
      estimated: estimated > 0,
      old: old > 0,
      ...{ call, values, firstBucket, sizes },
    });
  }
  return rows;
}

/** The kinds that have rows, each with the metrics that aren't all zero. @returns {Kind[]} */
function loadKinds() {
  const all = data.metrics.map((metric, index) => ({ ...metric, index }));
  const kinds = rowsByKind().map((rows, number) => {
    const { name, metric: usual, ownNs } = data.kinds[number];
    const [title, event] = KIND_WORDS[name] ?? [name, "calls"];
    const metrics = all
      .filter((metric) => metric.kinds & (1 << number))
      .filter((metric) => metric.name === "calls" || rows.some((row) => amountOf(row, metric)))
      .map((metric) => (metric.name === "calls" ? { ...metric, title: event } : metric));
    const usualMetric = metrics.find((metric) => metric.index === usual) ?? metrics[0];
    return { name, title, event, rows, metrics, usualMetric, ownNs };
  });
  return kinds.filter((kind) => kind.rows.length);
}

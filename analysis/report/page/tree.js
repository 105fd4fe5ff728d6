// SPDX-License-Identifier: MIT
// The tree under the flame graph. A branch gets its children when it is first drawn, so the work
// follows what is on the screen.

/**
 * One distinct stack. When comparing, its width is the greater of its two amounts, which leaves
 * room for what vanished.
 * @typedef {{row: Row, path: Frame[], value: number, old: number, estimated: boolean}} Trail
 */

class Branch {
  /** @param {Frame} frame @param {Branch | null} parent @param {Metric} metric */
  constructor(frame, parent, metric) {
    this.frame = frame;
    this.parent = parent;
    this.metric = metric;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {Trail[]} */
    this.trails = [];
    this.width = 0;
    this.value = 0;
    this.old = 0;
    this.estimated = false;
    /** @type {Branch[] | null} */
    this.grown = null;
    /** The distinct frames that were merged here: one function, at any of its lines. */
    this.frames = parent ? [frame] : [];
  }

  /** @param {Trail} trail */
  add(trail) {
    this.trails.push(trail);
    this.width += Math.max(trail.value, trail.old);
    this.value = combine(this.metric, this.value, trail.value);
    this.old = combine(this.metric, this.old, trail.old);
    if (trail.estimated) this.estimated = true;
  }

  /** Widest first. @returns {Branch[]} */
  get children() {
    if (this.grown) return this.grown;
    /** @type {Map<string, Branch>} */
    const byName = new Map();
    /** @type {Map<Frame, Branch>} */
    const byFrame = new Map();
    const join = (/** @type {Frame} */ frame) => {
      const child = ensure(byName, frame.fullName, () => new Branch(frame, this, this.metric));
      if (frame !== child.frame) child.frames.push(frame);
      byFrame.set(frame, child);
      return child;
    };
    for (const trail of this.trails) {
      const frame = trail.path[this.depth];
      if (frame) (byFrame.get(frame) ?? join(frame)).add(trail);
    }
    return (this.grown = [...byName.values()].sort((one, other) => other.width - one.width));
  }

  /**
   * The first branch with such a frame along the widest stack that has one.
   * @param {(frame: Frame) => boolean} test
   */
  find(test) {
    const passes = passesThrough(test);
    const width = (/** @type {Trail} */ trail) => Math.max(trail.value, trail.old);
    const trails = this.trails.filter((trail) => passes(trail.row));
    if (!trails.length) return null;
    const { path } = trails.reduce((best, trail) => (width(trail) > width(best) ? trail : best));
    /** @type {Branch} */
    let branch = this;
    for (const frame of path.slice(0, path.findIndex(test) + 1)) {
      branch = branch.children.find((child) => child.frame.fullName === frame.fullName) ?? branch;
    }
    return branch;
  }
}

/** @param {Row[]} rows @param {Metric} metric @param {boolean} fromOperation */
function growTree(rows, metric, fromOperation) {
  /** @type {Map<string, Trail>} */
  const trails = new Map();
  for (const row of rows.filter((each) => amountOf(each, metric))) {
    const trail = ensure(trails, `${row.call} ${row.op.name}`, () => {
      const path = fromOperation ? stackOf(row) : stackOf(row).reverse();
      return { row, path, value: 0, old: 0, estimated: false };
    });
    const side = row.old ? "old" : "value";
    trail[side] = combine(metric, trail[side], amountOf(row, metric));
    if (row.estimated) trail.estimated = true;
  }
  const root = new Branch({ name: "all", fullName: "all", place: "", origin: 0 }, null, metric);
  for (const trail of trails.values()) root.add(trail);
  return root;
}

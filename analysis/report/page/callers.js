// SPDX-License-Identifier: MIT
// The sortable table of callers.

const FIRST_CALLERS = 12;
const MORE_CALLERS = 100;

/**
 * @typedef {{frame: Frame, label: string, rows: Row[]}} Caller
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(caller: Caller) => number | string} key What it sorts by.
 * @property {(caller: Caller) => Node | string} [show] The key itself, if absent.
 */

/** @type {Record<string, string>} */
const SHORT_HEADINGS = {
  max_ns: "longest timed",
  failed: "failed",
  live_bytes: "live at end",
  live_blocks: "live blocks",
  peak_bytes: "at peak",
  temporary: "temporary",
};

/** @param {Metric} metric */
function headingOf(metric) {
  return SHORT_HEADINGS[metric.name] ?? metric.title;
}

/** @param {Row[]} rows */
function groupByCaller(rows) {
  /** @type {Map<Frame, Caller>} */
  const callers = new Map();
  for (const row of rows) {
    const frame = row.caller;
    ensure(callers, frame, () => ({ frame, label: frame.name, rows: [] })).rows.push(row);
  }
  // The instances of a template would look alike.
  /** @type {Map<string, Caller>} */
  const byLook = new Map();
  for (const caller of callers.values()) {
    const first = ensure(byLook, `${caller.frame.name}\n${caller.frame.place}`, () => caller);
    if (first === caller) continue;
    for (const each of [first, caller]) each.label = each.frame.fullName;
  }
  return [...callers.values()];
}

/** What most of the caller's cost went through, or whose memory it touched. */
function mainDetail(/** @type {Caller} */ caller, /** @type {Metric} */ metric) {
  /** @type {Map<string, number>} */
  const amounts = new Map();
  for (const row of caller.rows)
    amounts.set(row.detail, (amounts.get(row.detail) ?? 0) + amountOf(row, metric));
  const [[detail]] = [...amounts].sort((one, other) => other[1] - one[1]);
  return amounts.size > 1 ? `${detail || "unknown"} and ${amounts.size - 1} more` : detail;
}

/** @param {string} title @param {Metric} metric @returns {Column} */
function metricColumn(title, metric, old = false) {
  return {
    title,
    className: "number",
    key: (caller) => totalOf(caller.rows, metric, old),
    show: (caller) => totalText(caller.rows, metric, old),
  };
}

/** @param {Metric} metric @returns {Column[]} */
function changeColumns(metric) {
  const before = (/** @type {Caller} */ caller) => totalOf(caller.rows, metric, true);
  const after = (/** @type {Caller} */ caller) => totalOf(caller.rows, metric);
  return [
    metricColumn("old", metric, true),
    metricColumn("new", metric),
    {
      title: "change",
      className: "number",
      key: (caller) => Math.abs(after(caller) - before(caller)),
      show: (caller) => changeText(before(caller), after(caller), metric),
    },
  ];
}

/** @returns {Column[]} */
function columnsFor(/** @type {Kind} */ kind, /** @type {Metric} */ metric) {
  /** @type {Column} */
  const name = {
    title: "caller",
    className: "code",
    key: (caller) => caller.frame.name,
    show: (caller) => element("button", "bare", caller.label),
  };
  /** @type {Column} */
  const detail = {
    title: ["fault", "access"].includes(kind.name) ? "in memory from" : "via",
    className: "quiet rest",
    key: (caller) => mainDetail(caller, metric),
  };
  if (comparing) return [name, ...changeColumns(metric), detail];
  const whole = totalOf(kind.rows, metric);
  const amount = (/** @type {Caller} */ caller) => totalOf(caller.rows, metric);
  return [
    {
      title: "share",
      className: "",
      key: amount,
      show: (caller) => shareBar(amount(caller), whole),
    },
    name,
    { title: "place", className: "quiet", key: (caller) => caller.frame.place },
    ...kind.metrics.map((each) => metricColumn(headingOf(each), each)),
    detail,
  ];
}

class CallerTable {
  /** @param {(frame: Frame) => void} choose */
  constructor(choose) {
    this.choose = choose;
    /** @type {Column[]} */
    this.columns = [];
    /** @type {Caller[]} */
    this.callers = [];
    /** @type {Map<Frame, HTMLElement>} */
    this.lines = new Map();
    /** @type {Frame | null} */
    this.chosen = null;
    this.sortedBy = 0;
    this.reversed = false;
    this.shown = FIRST_CALLERS;
    part("#more").addEventListener("click", () => {
      this.shown += MORE_CALLERS;
      this.draw();
    });
  }

  /** @param {Kind} kind @param {Metric} metric */
  setColumns(kind, metric) {
    this.columns = columnsFor(kind, metric);
    this.sortedBy = this.columns.findIndex(
      ({ title }) => title === (comparing ? "change" : headingOf(metric)),
    );
    this.reversed = false;
    const headings = this.columns.map(({ title, className }, index) => {
      const sorter = button("bare", () => this.sortBy(index), title);
      return element("th", className === "number" ? className : "", sorter);
    });
    part("#callers thead").replaceChildren(element("tr", "", ...headings));
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    this.callers = groupByCaller(rows);
    this.shown = FIRST_CALLERS;
    this.sort();
  }

  /** @param {number} index */
  sortBy(index) {
    this.reversed = index === this.sortedBy && !this.reversed;
    this.sortedBy = index;
    this.sort();
  }

  /** Numbers start with the greatest, and text with the first. */
  sort() {
    const keyed = this.callers.map((caller) => ({
      caller,
      key: this.columns[this.sortedBy].key(caller),
    }));
    const ascending = (typeof keyed[0]?.key === "string") !== this.reversed;
    const order = ascending ? 1 : -1;
    keyed.sort((one, other) => (one.key > other.key ? order : one.key < other.key ? -order : 0));
    this.callers = keyed.map(({ caller }) => caller);
    document.querySelectorAll("#callers th").forEach((heading, index) => {
      if (index === this.sortedBy)
        heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      else heading.removeAttribute("aria-sort");
    });
    this.draw();
  }

  /** @param {Caller} caller */
  lineFor(caller) {
    const cells = this.columns.map((column) => {
      const content = column.show?.(caller) ?? String(column.key(caller));
      const cell = element("td", column.className, content);
      cell.title = column.title === "caller" ? caller.frame.fullName : (cell.textContent ?? "");
      return cell;
    });
    const line = element("tr", "", ...cells);
    line.addEventListener("click", () => this.choose(caller.frame));
    return line;
  }

  draw() {
    const left = this.callers.length - this.shown;
    this.lines = new Map(
      this.callers.slice(0, this.shown).map((caller) => [caller.frame, this.lineFor(caller)]),
    );
    part("#callers tbody").replaceChildren(...this.lines.values());
    part("#more").hidden = left <= 0;
    part("#more").textContent = `Show more (${inUnits(left, "count")} left)`;
    this.mark(this.chosen);
  }

  /** @param {Frame | null} chosen */
  mark(chosen) {
    this.chosen = chosen;
    for (const [frame, line] of this.lines) {
      line.classList.toggle("chosen", frame === chosen);
      line.querySelector("button")?.setAttribute("aria-pressed", String(frame === chosen));
    }
  }
}

// SPDX-License-Identifier: MIT
// Ties the controls to the views.

/** Text that isn't a regular expression, such as "operator[", is looked for as it is. */
function searchFor(/** @type {string} */ text) {
  /** @type {(name: string) => boolean} */
  let matches = (name) => name.includes(text);
  try {
    const pattern = new RegExp(text, "i");
    matches = (name) => name.includes(text) || pattern.test(name);
  } catch {
    // The plain search stands.
  }
  return (/** @type {Frame} */ frame) =>
    matches(frame.name) || matches(frame.place) || frame.fullName === text;
}

class Explorer {
  /** @param {Kind[]} kinds @param {Kind} first */
  constructor(kinds, first) {
    this.kind = first;
    this.metric = first.usualMetric;
    /** @type {Frame | null} */
    this.chosen = null;
    this.metrics = /** @type {HTMLSelectElement} */ (part("#metric"));
    this.direction = /** @type {HTMLSelectElement} */ (part("#direction"));
    this.search = /** @type {HTMLInputElement} */ (part("#search"));
    this.flame = new Flame(growTree([], this.metric, false));
    this.table = new CallerTable((frame) => this.choose(frame === this.chosen ? null : frame));
    part("#kinds").append(...kinds.map((kind) => kindCard(kind, () => this.setKind(kind))));
    this.listen();
    this.setKind(first);
  }

  listen() {
    this.metrics.addEventListener("change", () =>
      this.setMetric(this.kind.metrics[this.metrics.selectedIndex]),
    );
    this.direction.addEventListener("change", () => this.growFlame());
    this.search.addEventListener("input", () => this.filter());
    this.search.addEventListener("keydown", ({ key }) => {
      if (key !== "Enter" || !this.searched) return;
      this.flame.zoom(this.flame.root.find(this.searched));
      this.flame.view.focus();
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.search) return;
      event.preventDefault();
      this.search.focus();
    });
  }

  get searched() {
    return this.search.value ? searchFor(this.search.value) : null;
  }

  /** @param {Kind} kind */
  setKind(kind) {
    this.kind = kind;
    for (const card of part("#kinds").children) {
      card.setAttribute("aria-pressed", String(card.id === `kind-${kind.name}`));
    }
    this.metrics.replaceChildren(
      ...kind.metrics.map(
        (metric) => new Option(metric.title, metric.name, false, metric === kind.usualMetric),
      ),
    );
    this.setMetric(kind.usualMetric);
  }

  /** @param {Metric} metric */
  setMetric(metric) {
    this.metric = metric;
    this.table.setColumns(this.kind, metric);
    this.growFlame();
    this.filter();
  }

  growFlame() {
    this.flame.show(growTree(this.kind.rows, this.metric, this.direction.value === "up"));
  }

  /** The rows whose stacks match the search. */
  matchingRows() {
    const test = this.searched;
    return test ? this.kind.rows.filter(passesThrough(test)) : this.kind.rows;
  }

  filter() {
    const rows = this.matchingRows();
    const share = percentText(totalOf(rows, this.metric), totalOf(this.kind.rows, this.metric));
    const amount = totalText(rows, this.metric) + (this.metric.adds ? `, ${share}` : "");
    const matched = rows.length ? `${amount}; Enter zooms` : "no match";
    part("#matched").textContent = this.searched ? matched : "";
    this.table.setRows(rows);
    this.choose(null);
  }

  /** @param {Frame | null} caller */
  choose(caller) {
    this.chosen = caller;
    this.table.mark(caller);
    this.flame.mark(caller ? (frame) => frame === caller : this.searched);
    drawSizes(
      this.matchingRows().filter((row) => !caller || row.caller === caller),
      `${this.kind.title}: ${caller?.name ?? (this.searched ? "matching stacks" : "all callers")}`,
    );
  }
}

function followTheme() {
  const system = window.matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const setDark = (/** @type {boolean} */ dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    part("#theme").textContent = dark ? "Light" : "Dark";
  };
  setDark(system.matches);
  system.addEventListener("change", () => setDark(system.matches));
  part("#theme").addEventListener("click", () => setDark(root.dataset.theme !== "dark"));
}

function main() {
  const kinds = loadKinds();
  document.body.classList.toggle("comparing", comparing);
  followTheme();
  drawHeading();
  drawTimelines(data.recording.timeline);
  if (!comparing) drawFindings(data.recording.findings);
  part("#empty").hidden = kinds.length > 0;
  part("#explorer").hidden = part("#sizes").hidden = !kinds.length;
  if (!kinds.length) return;

  const costliest = kinds.reduce((best, kind) => (kind.ownNs > best.ownNs ? kind : best));
  const explorer = new Explorer(kinds, comparing ? kinds[0] : costliest);
  if (comparing) return;
  drawRanking(kinds, (kind, caller) => {
    explorer.search.value = "";
    explorer.setKind(kind);
    explorer.choose(caller);
  });
}

main();

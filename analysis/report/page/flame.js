// SPDX-License-Identifier: MIT
// The flame graph: drawing, zooming and moving through it.

const BOX_HEIGHT = 20;
const NARROWEST_BOX = 5;
const NARROWEST_LABEL = 24;
const MOST_BOXES = 4000;

class Flame {
  /** @param {Branch} root */
  constructor(root) {
    this.view = part("#flame");
    this.root = this.zoomed = this.current = root;
    /** @type {Map<Branch, HTMLElement>} */
    this.boxes = new Map();
    /** @type {Map<EventTarget | null, Branch>} */
    this.branches = new Map();
    /** @type {((frame: Frame) => boolean) | null} */
    this.marks = null;

    this.view.addEventListener("click", (event) => this.zoom(this.branches.get(event.target)));
    this.view.addEventListener("mousemove", (event) =>
      this.describe(this.branches.get(event.target)),
    );
    this.view.addEventListener("mouseleave", () => this.describe(this.current));
    this.view.addEventListener("keydown", (event) => this.press(event));
    part("#reset").addEventListener("click", () => this.zoom(this.root));
    window.addEventListener("resize", () => this.draw());
  }

  /** @param {Branch} root */
  show(root) {
    this.root = root;
    this.zoom(root);
  }

  /** @param {Branch | null | undefined} branch */
  zoom(branch) {
    if (!branch) return;
    this.zoomed = this.current = branch;
    part("#reset").toggleAttribute("disabled", branch === this.root);
    this.draw();
    const top = branch.depth * BOX_HEIGHT - this.view.scrollTop;
    if (top < 0 || top > this.view.clientHeight / 2) {
      this.view.scrollTop = (branch.depth - 2) * BOX_HEIGHT;
    }
  }

  /** @param {((frame: Frame) => boolean) | null} test */
  mark(test) {
    this.marks = test;
    for (const [branch, box] of this.boxes) {
      box.classList.toggle("match", test !== null && branch.frames.some(test));
    }
  }

  /** The least width worth a box: more where deep, bushy stacks would need too many. */
  narrowest() {
    /** @type {(branch: Branch, least: number) => number} */
    const count = (branch, least) =>
      branch.width < least ? 0 : 1 + sum(branch.children, (child) => count(child, least));
    let least = (this.zoomed.width * NARROWEST_BOX) / Math.max(this.view.clientWidth, 100);
    while (least && count(this.zoomed, least) > MOST_BOXES) least *= 2;
    return least;
  }

  draw() {
    const layer = element("div", "");
    const least = this.narrowest();
    const pixels = this.view.clientWidth;
    const whole = this.zoomed.width || 1;
    let levels = 0;
    /** @type {(branch: Branch, left: number) => void} */
    const drawFrom = (branch, left) => {
      const share = branch === this.zoomed ? 1 : branch.width / whole;
      layer.append(placeBox(this.boxFor(branch, share * pixels), branch.depth, left, share));
      levels = Math.max(levels, branch.depth + (branch.children.length ? 2 : 1));
      const narrow = branch.children.filter((child) => child.width < least);
      for (const child of branch.children.slice(0, branch.children.length - narrow.length)) {
        drawFrom(child, left);
        left += child.width / whole;
      }
      const rest = sum(narrow, (child) => child.width) / whole;
      if (rest * pixels >= 1)
        layer.append(placeBox(this.restFor(narrow), branch.depth + 1, left, rest));
    };

    this.boxes.clear();
    this.branches.clear();
    for (let above = this.zoomed.parent; above; above = above.parent) {
      const box = placeBox(this.boxFor(above, pixels), above.depth, 0, 1);
      box.classList.add("above");
      layer.prepend(box);
    }
    drawFrom(this.zoomed, 0);
    layer.style.height = `${levels * BOX_HEIGHT}px`;
    this.view.replaceChildren(layer);
    this.mark(this.marks);
    this.moveTo(this.boxes.has(this.current) ? this.current : this.zoomed);
  }

  /** @param {Branch} branch @param {number} pixels */
  boxFor(branch, pixels) {
    const box = element("div", "box", pixels >= NARROWEST_LABEL ? branch.frame.name : "");
    const change = branch.value - branch.old;
    if (comparing && change) {
      const strength = Math.abs(change) / Math.max(branch.value, branch.old);
      box.classList.add(change > 0 ? "grew" : "shrank");
      box.style.setProperty("--strength", String(0.1 + 0.65 * Math.sqrt(strength)));
    } else {
      box.classList.add(`origin-${comparing ? 0 : branch.frame.origin}`);
    }
    box.id = `box-${this.boxes.size}`;
    box.title = branch.frame.fullName;
    box.setAttribute("role", "treeitem");
    box.setAttribute("aria-level", String(branch.depth + 1));
    this.boxes.set(branch, box);
    this.branches.set(box, branch);
    return box;
  }

  /**
   * One box for the children that are too narrow. It leads to the widest.
   * @param {Branch[]} narrow
   */
  restFor(narrow) {
    const box = element("div", "box narrow");
    box.title = `${narrow.length} too narrow to draw; the widest is ${narrow[0].frame.name}`;
    this.branches.set(box, narrow[0]);
    return box;
  }

  /** @param {Branch} branch */
  moveTo(branch) {
    const box = this.boxes.get(branch);
    if (!box) return this.zoom(branch);
    this.boxes.get(this.current)?.classList.remove("current");
    this.current = branch;
    box.classList.add("current");
    this.view.setAttribute("aria-activedescendant", box.id);
    this.describe(branch);
  }

  /** @param {Branch | undefined} branch */
  describe(branch) {
    if (!branch) return;
    const { value, old, metric, estimated } = branch;
    const places = [...new Set(branch.frames.map((frame) => frame.place))].slice(0, 4).join(", ");
    let amount = amountText(value, metric, estimated);
    if (comparing)
      amount = `${amountText(old, metric, estimated)} → ${amount}, ${changeText(old, value, metric)}`;
    else if (metric.adds) amount += `, ${percentText(value, this.root.value)}`;
    part("#detail").replaceChildren(
      element("strong", "", amount),
      " ",
      element("span", "code", branch.frame.name),
      " ",
      element("span", "quiet", places),
    );
  }

  /**
   * The next box at the same depth.
   * @param {number} step
   */
  neighbour(step) {
    const level = [...this.boxes.keys()].filter((branch) => branch.depth === this.current.depth);
    return level[level.indexOf(this.current) + step];
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, () => Branch | null | undefined>} */
    const moves = {
      ArrowUp: () => this.current.parent,
      ArrowDown: () => this.current.children[0],
      ArrowLeft: () => this.neighbour(-1),
      ArrowRight: () => this.neighbour(1),
    };
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") this.zoom(this.current);
    else if (event.key === "Escape") this.zoom(this.root);
    else if (event.key in moves) this.moveTo(moves[event.key]() ?? this.current);
    else return;
    event.preventDefault();
    this.boxes.get(this.current)?.scrollIntoView({ block: "nearest" });
  }
}

/**
 * `left` and `width` are shares of the graph's width.
 * @param {HTMLElement} box @param {number} depth @param {number} left @param {number} width
 */
function placeBox(box, depth, left, width) {
  box.style.top = `${depth * BOX_HEIGHT}px`;
  box.style.left = `${100 * left}%`;
  box.style.width = `${100 * width}%`;
  return box;
}

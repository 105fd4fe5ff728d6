// SPDX-License-Identifier: MIT
// The top of the page: what was recorded, what costs most, and what to do about it.

function drawHeading() {
  const { recording, oldRecording } = data;
  const recordings = oldRecording ? [oldRecording, recording] : [recording];
  const sides = comparing ? ["Old: ", "New: "] : [""];
  const command = [...new Set(recordings.map((each) => each.command))].join(" → ");
  part("#command").textContent = part("#command").title = command;
  document.title = `memcaller${comparing ? " diff" : ""} ${command}`;
  recordings.forEach((each, side) => {
    part("#remarks").append(
      element("span", each.complete ? "" : "alert", sides[side] + each.remarks.join(" ")),
      " ",
    );
  });
  part("#remarks").append("A ~ marks an estimate.");

  const warnings = recordings.flatMap((each, side) =>
    each.warnings.map((text) => sides[side] + text),
  );
  part("#warnings").hidden = !warnings.length;
  part("#warnings").toggleAttribute("open", !recordings.every(({ complete }) => complete));
  part("#warnings summary").textContent =
    `${warnings.length} warning${warnings.length > 1 ? "s" : ""}`;
  for (const text of warnings) part("#warnings ul").append(element("li", "", text));
}

/** @param {Finding[]} findings */
function drawFindings(findings) {
  part("#findings").hidden = !findings.length;
  for (const { id, why, advice, stack } of findings) {
    const frames = element("ul", "code", ...stack.map((label) => element("li", "", label)));
    const article = part("#findings").appendChild(element("article", "", element("h3", "", id)));
    article.append(element("p", "", why), element("p", "", element("strong", "", "Try: "), advice));
    if (stack.length)
      article.append(element("details", "", element("summary", "quiet", "Its stack"), frames));
  }
}

/** @param {Kind[]} kinds @param {(kind: Kind, caller: Frame) => void} choose */
function drawRanking(kinds, choose) {
  const whole = sum(kinds, (kind) => kind.ownNs);
  part("#ranking").hidden = !data.ranking.length;
  for (const { name, place, ns, kind: kindName, caller } of data.ranking) {
    const kind = kinds.find((each) => each.name === kindName) ?? kinds[0];
    const label = [element("span", "code", name), " ", element("span", "quiet", place)];
    part("#ranking ol").appendChild(element("li", "")).append(
      shareBar(ns, whole),
      element("span", "number", `~${inUnits(ns, "nanoseconds")}`),
      element("span", "", kind.title),
      button("bare", () => choose(kind, stackFrames[caller]), ...label),
    );
  }
}

/**
 * A card with the kind's totals.
 * @param {Kind} kind
 * @param {() => void} choose
 */
function kindCard(kind, choose) {
  const text = (/** @type {Metric} */ metric) =>
    totalText(kind.rows, metric) + (metric.unit === "count" ? ` ${metric.title}` : "");
  const usual = kind.usualMetric;
  const others = kind.metrics.filter(
    (metric) => metric !== usual && ["calls", "time_ns"].includes(metric.name),
  );
  const note = comparing
    ? changeText(totalOf(kind.rows, usual, true), totalOf(kind.rows, usual), usual)
    : others.map(text).join(", ");
  const card = button(
    "",
    choose,
    element("span", "", kind.title),
    element("strong", "", text(usual)),
    element("span", "quiet", note),
  );
  card.id = `kind-${kind.name}`;
  return card;
}

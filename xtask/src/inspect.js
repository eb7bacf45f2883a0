// @ts-check
// Runs inside a page, and replaces its body by a list of its faults.

/** @typedef {{ text: string, corners: DOMPoint[] }} Label */

/**
 * A label's outline on the screen, without the empty space above and below its letters.
 * @param {SVGTextElement} element
 * @returns {Label}
 */
function labelOf(element) {
  const { x, y, width, height } = element.getBBox();
  const [top, bottom] = [y + 0.15 * height, y + 0.9 * height];
  const toScreen = element.getScreenCTM() ?? undefined;
  const corners = [[x, top], [x + width, top], [x + width, bottom], [x, bottom]];
  return {
    text: element.textContent ?? "",
    corners: corners.map(([cx, cy]) => new DOMPoint(cx, cy).matrixTransform(toScreen)),
  };
}

/**
 * Two rectangles, which may be turned, are apart if some side of `a` has all of `b` beyond it.
 * @param {Label} a
 * @param {Label} b
 * @returns {boolean}
 */
function separates(a, b) {
  return a.corners.some((from, index) => {
    const to = a.corners[(index + 1) % 4];
    return b.corners.every((p) => (to.x - from.x) * (p.y - from.y) <= (to.y - from.y) * (p.x - from.x));
  });
}

/**
 * @param {SVGSVGElement} chart
 * @returns {string[]}
 */
function faultsOf(chart) {
  const name = chart.querySelector("title")?.textContent ?? "a chart";
  const edge = chart.getBoundingClientRect();
  const labels = [...chart.querySelectorAll("text")].filter((e) => e.textContent).map(labelOf);
  /** @type {(p: DOMPoint) => boolean} */
  const outside = (p) => p.x < edge.left || p.x > edge.right || p.y < edge.top || p.y > edge.bottom;
  return labels.flatMap((label, index) => [
    ...(label.corners.some(outside) ? [`${name}: "${label.text}" is clipped`] : []),
    ...labels
      .slice(0, index)
      .filter((other) => !separates(label, other) && !separates(other, label))
      .map((other) => `${name}: "${label.text}" overlaps "${other.text}"`),
  ]);
}

window.addEventListener("load", () => {
  const sources = [...document.querySelectorAll("[src], link[href], image[href]")]
    .map((element) => element.getAttribute("src") ?? element.getAttribute("href") ?? "")
    .concat(performance.getEntriesByType("resource").map((entry) => entry.name));
  const findings = document.createElement("output");
  findings.textContent = [
    ...sources.filter((url) => !url.startsWith("data:")).map((url) => `the page fetches ${url}`),
    ...[...document.querySelectorAll("svg")].flatMap(faultsOf),
  ].join("\n");
  document.body.replaceChildren(findings);
});

// Every verdict was computed by the metric. This only cuts the ranked lists at K.
const { truth, rules } = data;
const total = truth.relations.length;
const largest = Math.max(...rules.map((rule) => rule.relations.length));
const hitsAt = (rule, k) => rule.firstHits.filter((first) => first && first <= k).length;
const ks = Array.from({ length: largest }, (_, index) => index + 1);
// It opens at the first K where the rules disagree, if there is one.
const disputed = ks.find((k) => new Set(rules.map((rule) => hitsAt(rule, k))).size > 1);
const state = { k: disputed ?? Math.min(total, largest), rule: 0 };
const LOOKS = [
  ["var(--geometric)", null],
  ["var(--possessive)", "7 4"],
  ["var(--text)", "2 3"],
];

function relationRow([subject, predicate, object], objects, look, before, after) {
  const point = () =>
    fill(boxes, box(objects[subject], objectTone(0)), box(objects[object], objectTone(1), true));
  return el(
    "tr",
    { class: look, tabindex: -1, onmouseenter: point, onfocus: point },
    before,
    el("td", {}, objects[subject].name, " ", el("b", {}, predicate), " ", objects[object].name),
    after,
  );
}

/** A table that takes one stop of the Tab key, and the arrow keys within it. */
function list(rows, attributes) {
  rows[0].tabIndex = 0;
  const onkeydown = (event) => {
    const side = { ArrowUp: "previousSibling", ArrowDown: "nextSibling" }[event.key];
    if (!side) return;
    event.preventDefault();
    event.target[side]?.focus();
  };
  return el("table", { ...attributes, onkeydown }, rows);
}

/** K is on a logarithmic axis, since most happens early. */
function curves() {
  const [left, right, top, bottom] = [38, 340, 12, 150];
  const x = (k) => left + ((right - left) * Math.log(k)) / Math.log(Math.max(largest, 2));
  const y = (share) => bottom - (bottom - top) * share;
  const lines = rules.map((rule, index) => {
    const corners = ks.map((k) => `H${x(k)}V${y(hitsAt(rule, k) / total)}`);
    return el("path", {
      d: `M${left} ${y(hitsAt(rule, 1) / total)}${corners.join("")}`,
      class: classes("curve", index === state.rule && "current"),
      style: `color:${LOOKS[index][0]}`,
      "stroke-dasharray": LOOKS[index][1],
    });
  });
  const here = { cx: x(state.k), cy: y(hitsAt(rules[state.rule], state.k) / total), r: 5 };
  return el(
    "svg",
    { viewBox: "0 0 354 186", role: "img", "aria-label": "Recall against K" },
    [0, 0.5, 1].map((share) => [
      el("line", { class: "grid", x1: left, x2: right, y1: y(share), y2: y(share) }),
      el("text", { class: "quiet", x: left - 21, y: y(share) }, `${100 * share}%`),
    ]),
    [1, 2, 5, 10, 20, 50, 100]
      .filter((k) => k <= largest)
      .map((k) => el("text", { class: "quiet", x: x(k), y: bottom + 13 }, k)),
    el("text", { class: "quiet", x: (left + right) / 2, y: bottom + 29 }, "K"),
    el("line", { class: "branch", x1: here.cx, x2: here.cx, y1: top, y2: bottom }),
    lines,
    el("circle", { ...here, fill: LOOKS[state.rule][0], stroke: "var(--card)" }),
  );
}

const cutoff = slider("K", (k) => update({ k }), true);
const [scores, chart] = [el("div", { class: "row" }), el("div")];
const boxes = el("div");
const [truths, ranking] = [0, 1].map(() =>
  el("div", { class: "scroll", style: "max-height:260px" }),
);

function update(changes) {
  Object.assign(state, changes);
  const { k } = state,
    rule = rules[state.rule];
  cutoff.set(k, largest);
  fill(
    scores,
    rules.map((own, index) => {
      const [colour, dashes] = LOOKS[index],
        hits = hitsAt(own, k);
      const key = el(
        "svg",
        { width: 26, height: 9, style: "display:inline;margin-right:6px" },
        el("path", {
          d: "M0 4h26",
          stroke: colour,
          "stroke-width": 2.5,
          "stroke-dasharray": dashes,
        }),
      );
      const card = score(
        own.name,
        [key, `R@${k} with ${own.name}`],
        `${Math.round((100 * hits) / total)}%`,
        `${hits} of ${count(total, "true relation")}`,
      );
      if (own === rule) card.style = `border-color:${colour};background:var(--well)`;
      return card;
    }),
  );
  fill(chart, curves());
  fill(
    truths,
    list(
      truth.relations.map((relation, row) => {
        const first = rule.firstHits[row],
          hit = first && first <= k;
        const verdict = hit ? `✓ hit at ${first}` : first ? `✗ needs K = ${first}` : "✗ not listed";
        return relationRow(
          relation,
          truth.objects,
          false,
          false,
          el("td", { class: `number ${hit ? "hit" : "missed"}` }, verdict),
        );
      }),
      { id: "truths" },
    ),
  );
  const rows = rule.relations.map((relation, row) =>
    relationRow(
      relation,
      data.objects,
      row >= k ? "quiet" : "current",
      el("td", { class: "number quiet" }, row + 1),
      [
        el("td", { class: "number quiet" }, rule.scores?.[row]),
        el(
          "td",
          { class: classes("number", row < k && "hit") },
          rule.hits[row] && (row < k ? "✓ hit" : "past K"),
        ),
      ],
    ),
  );
  const last = rows[Math.min(k, rows.length) - 1];
  last.style = "border-bottom:2px solid var(--text)";
  fill(ranking, list(rows, { id: "ranking" }));
  reveal(ranking, last);
}

show(
  el(
    "div",
    { class: "controls" },
    cutoff.element,
    radios(
      "Candidates a pair",
      rules.map((rule) => rule.name),
      (rule) => update({ rule }),
    ),
  ),
  scores,
  el(
    "div",
    { class: "row" },
    el(
      "div",
      { style: "display:grid;gap:12px" },
      section("True relations", truths),
      section("Ranked predictions, cut at K", ranking),
    ),
    el(
      "div",
      { style: "display:grid;gap:12px;flex:0 1 340px" },
      section("Recall against K", chart),
      data.photo &&
        section(
          "Point at a relation to see its boxes",
          el(
            "div",
            { style: `max-width:${(200 * data.photo.width) / data.photo.height}px` },
            photo(data.photo, boxes),
          ),
        ),
    ),
  ),
);
update({});
truths.querySelector("tr").dispatchEvent(new Event("mouseenter"));

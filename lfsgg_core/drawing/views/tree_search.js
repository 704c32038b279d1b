// Replays the trees that the C library recorded. No search happens here.
const { truth, prediction, exact } = data;
const total = truth.relations.length;
const searches = data.searches.map(({ choices, ...rest }) => ({ ...rest, tree: grown(choices) }));
const state = { branching: 1, step: 0, exact: false };

/** Give each choice its path from the top, its row in the drawing and the best result so far. */
function grown(rows) {
  const tree = [];
  let leaves = 0,
    best = null;
  rows.forEach(([parent, own, partner, overlap, degree, hits, added], index) => {
    const choice = { index, parent: tree[parent], own, partner, overlap, degree, hits, added };
    choice.path = [...(choice.parent?.path ?? []), choice];
    choice.row = leaves;
    choice.leaf = rows[index + 1]?.[0] !== index;
    choice.record = choice.leaf && (best === null || hits > best);
    if (choice.record) best = hits;
    choice.best = best;
    leaves += choice.leaf;
    tree.push(choice);
  });
  return tree;
}

/** `side` is 0 for the truth and 1 for the prediction. Partners share a colour and a number. */
function graph(
  { size: [width, height], objects, relations },
  side,
  { pairs, hits },
  whole,
  choice,
) {
  const partners = new Map(pairs.map(([own, mate]) => [side ? own : mate, mate]));
  const hit = new Set(hits.map((rows) => rows[side]));
  const unhit = whole ? ["missed", "extra"][side] : "open";
  const arrows = relations.map(({ name, place: [x, y], curves, heads }, row) =>
    el(
      "g",
      { class: `arrow ${hit.has(row) ? "hit" : unhit}` },
      curves.map(([start, ...rest]) => el("path", { d: `M${start}C${rest.join(" ")}` })),
      heads.map((points) => el("polygon", { points: points.join(" ") })),
      el("text", { x, y }, name),
    ),
  );
  const nodes = objects.map(({ name, place: [x, y, across] }, index) => {
    const mate = partners.get(index),
      current = index === (side ? choice?.partner : choice?.own);
    const number = pairs.findIndex((pair) => pair[1] === mate) + 1;
    const look = classes("node", mate != null && "paired", current && "current");
    return el(
      "g",
      { class: look, style: objectTone(mate ?? 0) },
      el("rect", { x: x - across / 2, y: y - 11.5, width: across, height: 23, rx: 6 }),
      el("text", { x, y }, name),
      mate != null && [
        el("circle", { cx: x + across / 2 - 2, cy: y - 11, r: 6, fill: "var(--slate)" }),
        el("text", { x: x + across / 2 - 2, y: y - 11, style: "fill:white;font-size:8px" }, number),
      ],
    );
  });
  const frame = {
    class: "graph",
    viewBox: `-4 -9 ${width + 12} ${height + 13}`,
    width: 1.15 * (width + 12),
    role: "img",
    "aria-label": `${hit.size} of ${count(relations.length, "relation")} hit`,
  };
  return el("svg", frame, arrows, nodes);
}

/** A column for each true object, and a row for each whole mapping. */
function treeDrawing(tree, current) {
  const named = ({ partner }) => prediction.objects[partner]?.name ?? "none";
  const levels = tree.find((choice) => choice.leaf).path;
  const widths = levels.map((level, depth) =>
    Math.max(
      truth.objects[level.own].place[2],
      ...tree.map(
        (c) => (c.path.length === depth + 1 && prediction.objects[c.partner]?.place[2]) || 0,
      ),
    ),
  );
  const starts = widths.reduce((xs, width) => [...xs, xs.at(-1) + width + 24], [24]);
  const left = (choice) => starts[choice.path.length - 1];
  const across = (choice) => widths[choice.path.length - 1];
  const middle = (choice) => 16 + 25 * choice.row;
  const look = (choice) =>
    classes(choice.index > state.step && "later", current?.path.includes(choice) && "current");

  const heads = levels.map((level) =>
    el(
      "g",
      { class: "node paired", style: objectTone(level.own) },
      el("rect", { x: left(level), y: 1, width: across(level), height: 20, style: "stroke:none" }),
      el("text", { x: left(level) + across(level) / 2, y: 11 }, truth.objects[level.own].name),
    ),
  );
  const branches = tree.map((choice) => {
    const from = choice.parent ? middle(choice.parent) : 16,
      x = left(choice);
    const d = `M${x - 24} ${from}h12V${middle(choice)}h12`;
    return el("path", { d, class: `branch ${look(choice)}` });
  });
  const nodes = tree.map((choice) => {
    const x = left(choice),
      y = middle(choice),
      width = across(choice);
    const onclick = () => update({ step: choice.index, exact: false });
    const best = choice.hits === exact.hits.length;
    return el(
      "g",
      { class: `node choice ${look(choice)}`, id: choice === current && "here", onclick },
      el("rect", { x, y: y - 10, width, height: 20, rx: 6 }),
      el("text", { x: x + width / 2, y }, named(choice)),
      choice.leaf &&
        choice.index <= state.step &&
        el(
          "text",
          {
            x: x + width + 10,
            y,
            class: best && "hit",
            style: "text-anchor:start;font-weight:600",
          },
          count(choice.hits, "hit"),
          best && " ✓",
        ),
    );
  });
  const width = starts.at(-1) + 50,
    height = middle(tree.at(-1)) + 14;
  return [
    el("svg", { class: "levels", width, height: 25, "aria-hidden": true }, heads),
    el("svg", { width, height, role: "img", "aria-label": "The search tree" }, branches, nodes),
  ];
}

function told(choice, tree) {
  const own = el("b", {}, truth.objects[choice.own].name);
  const back = choice.index > 0 && choice.parent !== tree[choice.index - 1];
  const last = choice.index === tree.length - 1;
  return [
    back ? "Back to true " : "True ",
    own,
    choice.partner < 0
      ? " has no free predicted object of its class."
      : [
          back ? ", which now tries predicted " : " takes predicted ",
          el("b", {}, prediction.objects[choice.partner].name),
          `, which shares ${choice.overlap} of its ${count(choice.degree, "relation")} by label. `,
          `That adds ${choice.added.length ? count(choice.added.length, "hit") : "no hit"}.`,
        ],
    choice.leaf && ` The mapping is whole, with ${count(choice.hits, "hit")}`,
    choice.leaf && (choice.record ? ": the best so far." : ": no better than before."),
    last && ` The search ends, and returns ${choice.best}.`,
  ];
}

const branching = slider("Branching B", (b) => {
  const step = searches[b - 1].tree.findLastIndex((choice) => choice.record);
  update({ branching: b, step, exact: false });
});
const steps = stepper("Step", (step) => update({ step, exact: false }));
const toggle = el("button", { onclick: () => update({ exact: !state.exact }) }, "Exact mapping");
const [scores, graphs] = [el("div", { class: "row" }), el("div", { class: "row" })];
const story = el("p", { class: "story", "aria-live": "polite" });
const forest = el("div", { class: "scroll", style: "max-height:340px" });

function update(changes) {
  Object.assign(state, changes);
  const { tree, best, finished } = searches[state.branching - 1];
  const choice = state.exact ? undefined : tree[state.step];
  const shown = state.exact
    ? exact
    : !choice
      ? best
      : {
          pairs: choice.path.filter((c) => c.partner >= 0).map((c) => [c.partner, c.own]),
          hits: choice.path.flatMap((c) => c.added),
        };
  branching.set(state.branching, searches.length);
  steps.set(state.step, tree.length);
  toggle.setAttribute("aria-pressed", state.exact);

  const outOf = ({ hits }) => `${hits.length} of ${total}`;
  const short = exact.hits.length - best.hits.length;
  const cost = tree.length ? `, in ${count(tree.length, "step")}` : !finished && ", stopped early";
  fill(
    scores,
    score("shown", "The mapping shown", outOf(shown), "true relations hit"),
    score(
      "heuristic",
      `Algorithm 1 with B = ${state.branching}`,
      outOf(best),
      short > 0
        ? el("span", { class: "missed" }, `✗ ${short} short`, cost)
        : el("span", { class: "hit" }, "✓ none short", cost),
    ),
    score("exact", "Exact search", outOf(exact), exact.proved ? "proved best" : "not proved best"),
  );
  fill(
    graphs,
    [truth, prediction].map((own, side) =>
      section(["Truth", "Prediction"][side], graph(own, side, shown, choice?.leaf ?? true, choice)),
    ),
  );
  fill(
    story,
    choice
      ? told(choice, tree)
      : state.exact
        ? `The exact search's mapping has ${count(exact.hits.length, "hit")}. It pairs only objects that earn one.`
        : "This tree is too large to draw. The best mapping that it found is shown.",
  );
  fill(forest, tree.length > 0 && treeDrawing(tree, choice));
  forest.parentElement.hidden = !tree.length;
  if (choice) reveal(forest, document.getElementById("here"));
}

show(
  el("div", { class: "controls" }, branching.element, steps.element, toggle),
  scores,
  graphs,
  el(
    "p",
    { class: "quiet" },
    "Paired objects share a colour and a number. ",
    el("span", { class: "hit" }, "━━\u00a0hit"),
    "\u2003",
    el("span", { class: "missed" }, "╍╍\u00a0missed"),
    "\u2003···\u00a0extra",
  ),
  story,
  section(
    "The tree: each true object, busiest first, tries its B most similar predicted ones",
    forest,
  ),
);
update({});

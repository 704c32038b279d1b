// Replays sequences that the model wrote, with the distribution and attention of each token.
const { photos, decodings } = data;
const SLOTS = [
  "subject's class",
  "subject's instance",
  "object's class",
  "object's instance",
  "predicate",
];
const VERDICTS = { hit: "✓ hit", extra: "✗ extra", repeat: "repeat" };
const state = { decoding: 0, step: 0, pointed: null };
const current = () => decodings[state.decoding];
let rows = [],
  tokens = [];

/** The photo lies in shadow, and glows where the attention falls. */
function attention(base64, caption) {
  const cells = bytes(base64),
    each = cells.length / photos.length;
  const glow = (level) =>
    [
      [16, 255],
      [24, 222],
      [58, 70],
      [135, 150],
    ].map(([night, lamp]) => night + level ** 0.8 * (lamp - night));
  return el(
    "figure",
    {},
    el(
      "div",
      { class: "views" },
      photos.map((own, view) =>
        photo(own, overlay(cells.subarray(view * each, (view + 1) * each), data.width, glow, true)),
      ),
    ),
    el("figcaption", {}, caption),
  );
}

function distribution({ options, others: [left, rest], nucleus, rank }) {
  const inside = (place) => place < Math.max(nucleus, 1);
  const look = (within) => (within ? nucleus && "nucleus" : "outside");
  const hidden = nucleus - options.filter((option) => option[2] < nucleus).length;
  return el(
    "table",
    { id: "options" },
    options.map(([name, share, place]) =>
      el(
        "tr",
        { class: classes(look(inside(place)), place === rank && "chosen current") },
        el("td", {}, name),
        el("td", { style: "width:55%" }, bar(share)),
        el("td", { style: "width:2ch" }, place === rank && "◀"),
      ),
    ),
    left > 0 &&
      el(
        "tr",
        { class: classes("quiet", look(hidden > 0)) },
        el("td", {}, `${left} more`, hidden > 0 && hidden < left && ` (${hidden} in it)`),
        el("td", {}, bar(rest)),
      ),
  );
}

function told({ token, nucleus, rank, options }) {
  const taken = [el("b", {}, token), ` (${chance(options.find((o) => o[2] === rank)[1])})`];
  const ends = state.step === 5 * current().parts.length;
  return [
    nucleus
      ? [
          `At temperature ${data.temperature}, the nucleus (marked by the line) needs `,
          `${count(nucleus, "option")} to pass p = ${data.topP}. The draw from it gave `,
          taken,
          rank ? `, which ranks number ${rank + 1}.` : ", the likeliest.",
        ]
      : [`The ${SLOTS[state.step % 5]} takes its likeliest option, `, taken, "."],
    ends && " That ends the sequence.",
  ];
}

/** Built once a sequence, so that the pointer and the focus stay where they are. */
function writeSequence() {
  const { steps } = current();
  tokens = steps.map(({ token }, step) =>
    el("button", { tabindex: step % 5 ? -1 : 0, onclick: () => update({ step }) }, token),
  );
  rows = Array.from({ length: Math.ceil(steps.length / 5) }, (_, row) => {
    const [point, leave] = [() => look(row), () => look(null)];
    return el(
      "tr",
      { onmouseenter: point, onmouseleave: leave, onfocusin: point, onfocusout: leave },
      SLOTS.map((_, slot) => el("td", {}, tokens[5 * row + slot])),
      el("td"),
    );
  });
  const heads = [
    ["subject", 2],
    ["object", 2],
    ["predicate", 1],
    ["", 1],
  ];
  fill(
    sequence,
    el(
      "table",
      { class: "sequence" },
      el(
        "tr",
        {},
        heads.map(([name, colspan]) => el("th", { colspan }, name)),
      ),
      rows,
    ),
  );
}

function look(pointed) {
  state.pointed = pointed;
  const { steps, parts } = current();
  const row = Math.min(pointed ?? Math.floor(state.step / 5), parts.length - 1);
  const [subject, subjectId, object, objectId, predicate] = steps
    .slice(5 * row, 5 * row + 5)
    .map((step) => step.token);
  const names = [
    ["Subject", subject + subjectId],
    ["Object", object + objectId],
    ["Predicate", predicate],
  ];
  // A relation that is still being written keeps its secret, unless it is pointed at.
  const known = (part) => pointed !== null || state.step >= 5 * row + [1, 3, 4][part];
  rows.forEach((own, index) => own.classList.toggle("current", index === row));
  fill(
    maps,
    attention(steps[state.step].attention, ["This token: ", el("b", {}, steps[state.step].token)]),
    (parts[row] ?? []).map((map, part) => {
      const [role, name] = names[part];
      const figure = attention(map, [`${role}: `, el("b", {}, known(part) ? name : "…")]);
      if (!known(part)) figure.querySelectorAll("canvas").forEach((layer) => layer.remove());
      figure.firstChild.classList.toggle("later", !known(part));
      return figure;
    }),
  );
}

const steps = stepper("Token", (step) => update({ step }));
const sequence = el("div", { class: "scroll" });
const options = el("section", { style: "min-height:224px" });
const story = el("p", { class: "story", "aria-live": "polite" });
const maps = el("div", { id: "maps", class: classes("strip", photos.length === 1 && "single") });

function update(changes) {
  Object.assign(state, changes);
  if ("decoding" in changes) writeSequence();
  state.step = Math.min(state.step, tokens.length - 1);
  const step = current().steps[state.step];
  steps.set(state.step, tokens.length);
  tokens.forEach((token, index) => {
    token.className = classes(
      "token",
      index > state.step && "later",
      index === state.step && "current",
    );
  });
  current().verdicts.forEach((verdict, row) => {
    const cell = fill(rows[row].lastChild, state.step >= 5 * row + 4 && VERDICTS[verdict]);
    Object.assign(cell, { className: `number ${verdict}`, style: "width:8ch" });
  });
  fill(options, el("h2", {}, `Options for the ${SLOTS[state.step % 5]}`), distribution(step));
  fill(story, told(step));
  look(state.pointed);
}

show(
  el(
    "div",
    { class: "controls" },
    radios(
      "Decoding",
      decodings.map((own) => own.name),
      (decoding) => update({ decoding }),
    ),
    steps.element,
  ),
  el(
    "div",
    { class: "row" },
    section("The sequence; point at a row to see its maps", sequence),
    options,
  ),
  story,
  section("Where it looked: the token's raw attention, then the evidence for each part", maps),
);
update({ decoding: 0 });

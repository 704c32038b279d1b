// Shows the factors and products that the model computed for each ordered pair.
const { objects, predicates } = data;
const pairs = data.pairs.map(([subject, object, masks, connectivity, labelled, groups]) => ({
  subject,
  object,
  masks,
  connectivity,
  labelled,
  groups,
}));
const find = (subject, object) => pairs.find((p) => p.subject === subject && p.object === object);
let pair = pairs[data.first];

/** Choosing the other end's object swaps the two, so that a pair is never one object twice. */
function picker(role, other) {
  const select = el(
    "select",
    {
      "aria-label": role,
      onchange: () => {
        const ends = { [role]: select.selectedIndex, [other]: pair[other] };
        if (ends[role] === ends[other]) ends[other] = pair[role];
        update(find(ends.subject, ends.object));
      },
    },
    objects.map(({ name }) => el("option", {}, name)),
  );
  return select;
}

function masked(role, end) {
  const shade = (level) => [16, 24, 58, 225 * (1 - level)];
  const mask = overlay(bytes(data.masks[pair.masks[end]]), data.width, shade, false);
  return section(`The ${role}'s mask`, photo(data.photo, mask));
}

function matrix() {
  const cell = (subject, object) => {
    const own = find(subject, object);
    return !own
      ? el("td")
      : el("td", {
          class: own === pair && "current",
          style: `--share:${100 * own.connectivity}%`,
          title: `${objects[subject].name} → ${objects[object].name}: ${chance(own.connectivity)}`,
          onclick: () => update(own),
        });
  };
  const few = objects.length <= 10;
  return el(
    "table",
    { class: "matrix", style: `--cell:${Math.min(24, Math.floor(130 / objects.length))}px` },
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        el("th", { style: `width:${few ? 34 : 1}%` }),
        objects.map(({ name }) => el("th", {}, few && el("span", {}, name))),
      ),
    ),
    objects.map(({ name }, subject) =>
      el(
        "tr",
        {},
        el("th", {}, few && name),
        objects.map((_, object) => cell(subject, object)),
      ),
    ),
  );
}

function factors() {
  const sign = (text, rowspan) => el("td", { class: "sign", rowspan }, text);
  const body = ([share, listed], group) =>
    el(
      "tbody",
      { style: `--tone:var(--${data.groups[group]})` },
      listed.map(([predicate, conditional, product], place) => {
        const rowspan = listed.length,
          first = place === 0;
        return el(
          "tr",
          { class: first && "chosen" },
          first && [
            el("td", { rowspan, style: "--tone:var(--quiet)" }, bar(pair.connectivity)),
            sign("×", rowspan),
            el("th", { rowspan }, data.groups[group]),
            el("td", { rowspan }, bar(share)),
            sign("×", rowspan),
          ],
          el("td", {}, predicates[predicate]),
          el("td", {}, bar(conditional)),
          sign("="),
          el("td", {}, bar(product)),
          el(
            "td",
            { style: "white-space:nowrap;width:9ch" },
            first && "★ ",
            pair.labelled.includes(predicate) && el("span", { class: "hit" }, "✓ true"),
          ),
        );
      }),
    );
  const heads = [
    ["p(related)", 2],
    ["p(super-category)", 3],
    ["p(predicate | super-category)", 3],
    ["score", 2],
  ];
  return el(
    "table",
    { class: "factors", style: "min-width:660px" },
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        heads.map(([name, colspan]) => el("th", { colspan }, name)),
      ),
    ),
    pair.groups.map(body),
  );
}

function told() {
  const [share, [[predicate, conditional, product]]] = pair.groups.reduce((best, own) =>
    own[1][0][2] > best[1][0][2] ? own : best,
  );
  const labels = pair.labelled.map((own) => predicates[own]).join(", ");
  return [
    "Each super-category enters its best predicate (★) as a hypothesis. The strongest is ",
    el(
      "b",
      {},
      `${objects[pair.subject].name} ${predicates[predicate]} ${objects[pair.object].name}`,
    ),
    `: ${[pair.connectivity, share, conditional].map(chance).join(" × ")} = ${chance(product)}. `,
    labels ? `The truth says: ${labels}.` : "The truth gives this ordered pair no relation.",
  ];
}

const [subjects, others] = [picker("subject", "object"), picker("object", "subject")];
const pictures = el("div", {
  class: "strip",
  style: "grid-template-columns:repeat(auto-fit,minmax(140px,1fr))",
});
const table = el("div", { class: "scroll" });
const story = el("p", { class: "story", "aria-live": "polite" });

function update(chosen) {
  pair = chosen;
  [subjects.selectedIndex, others.selectedIndex] = [pair.subject, pair.object];
  fill(
    pictures,
    section("p(related); row is subject", matrix()),
    section(
      "The pair",
      photo(
        data.photo,
        box(objects[pair.subject], objectTone(0)),
        box(objects[pair.object], objectTone(1), true),
      ),
    ),
    ["subject", "object"].map(masked),
  );
  fill(table, factors());
  fill(story, told());
}

show(
  el(
    "div",
    { class: "controls" },
    el("label", { class: "control" }, "Subject", subjects),
    el("label", { class: "control" }, "Object", others),
    el("button", { onclick: () => update(find(pair.object, pair.subject)) }, "Swap"),
  ),
  pictures,
  table,
  story,
);
update(pair);

// What every view shares. Labels reach the page only as text nodes and attribute values.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const SVG_TAGS = new Set(["svg", "g", "rect", "path", "polygon", "text", "circle", "line"]);

/** An element. Attributes named on... are listeners, and false or null ones are left out. */
function el(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter((child) => child !== false && child != null));
  return element;
}

const classes = (...names) => names.filter(Boolean).join(" ");
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const chance = (p) => (p > 0 && p < 0.0005 ? "<0.001" : p.toFixed(3));
const objectTone = (index) => `--tone:var(--object-${index % 8})`;
const section = (title, ...children) => el("section", {}, el("h2", {}, title), children);

function show(...parts) {
  fill(document.querySelector("main"), el("h1", {}, document.title), parts);
}

function bar(share) {
  return el(
    "div",
    { class: "bar", style: `--share:${100 * share}%` },
    el("span"),
    el("span", {}, chance(share)),
  );
}

function score(name, title, value, note) {
  return el(
    "div",
    { class: "score" },
    el("span", { class: "quiet" }, title),
    el("b", { id: name }, value),
    note,
  );
}

/** A labelled slider. `set` moves it without calling `onchange`. */
function slider(name, onchange, wide = false) {
  const input = el("input", {
    type: "range",
    min: 1,
    "aria-label": name,
    oninput: () => onchange(input.valueAsNumber),
  });
  const shown = el("output");
  return {
    element: el("span", { class: classes("control", wide && "wide") }, name, input, shown),
    set(value, max, text = value) {
      Object.assign(input, { max, value, disabled: max <= 1 });
      shown.textContent = text;
    },
  };
}

/** A slider with a button on each side, over positions that count from 0. */
function stepper(name, onchange) {
  let at = 0,
    length = 0;
  const go = (to) => length && onchange(Math.max(0, Math.min(length - 1, to)));
  const track = slider(name, (value) => go(value - 1), true);
  track.element.prepend(
    el("button", { onclick: () => go(at - 1) }, "Back"),
    el("button", { onclick: () => go(at + 1) }, "Next"),
  );
  return {
    element: track.element,
    set(position, total) {
      [at, length] = [position, total];
      track.set(at + 1, length, length ? `${at + 1} of ${length}` : "none");
    },
  };
}

function radios(name, labels, onchange) {
  return el(
    "span",
    { class: "control", role: "radiogroup", "aria-label": name },
    name,
    labels.map((label, index) =>
      el(
        "label",
        {},
        el("input", { type: "radio", name, checked: index === 0, onchange: () => onchange(index) }),
        label,
      ),
    ),
  );
}

function photo({ address, width, height }, ...layers) {
  return el("div", { class: "photo" }, el("img", { src: address, width, height, alt: "" }), layers);
}

/** A named box on a photo. The name goes outside where there is room, above or else `below`. */
function box({ name, box: [x1, y1, x2, y2] }, tone, below = false) {
  const percent = (share) => `${100 * share}%`;
  const outside = below ? y2 < 0.92 : y1 > 0.08;
  const edge = outside ? (below ? "top:100%" : "bottom:100%") : below ? "bottom:0" : "top:0";
  const place =
    `left:${percent(x1)};top:${percent(y1)};` +
    `width:${percent(x2 - x1)};height:${percent(y2 - y1)}`;
  return el(
    "div",
    { class: "box", style: `${place};${tone}` },
    el("span", { style: `${edge};${x1 + x2 > 1 ? "right" : "left"}:-2px` }, name),
  );
}

/** A layer for a photo, from one byte a cell, row by row, and `colour(level)` as RGBA. */
function overlay(cells, width, colour, smooth) {
  const height = cells.length / width,
    pixels = new ImageData(width, height);
  cells.forEach((level, cell) => pixels.data.set(colour(level / 255), 4 * cell));
  const small = el("canvas", { width, height });
  small.getContext("2d").putImageData(pixels, 0, 0);
  const large = el("canvas", { width: 12 * width, height: 12 * height });
  const pen = Object.assign(large.getContext("2d"), {
    imageSmoothingEnabled: smooth,
    imageSmoothingQuality: "high",
  });
  pen.drawImage(small, 0, 0, large.width, large.height);
  return large;
}

const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/** Scroll a box, and not the page around it, until `element` shows. */
function reveal(scroller, element) {
  const outer = scroller.getBoundingClientRect(),
    inner = element.getBoundingClientRect();
  const shift = (before, after) => Math.min(0, before - 30) + Math.max(0, after + 30);
  scroller.scrollBy(
    shift(inner.left - outer.left, inner.right - outer.right),
    shift(inner.top - outer.top, inner.bottom - outer.bottom),
  );
}

// In a frame, take the height that the content needs, and be dark where the text around is light.
{
  const frame = window.frameElement,
    preference = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => {
    const around = frame && parent.getComputedStyle(frame).color.match(/[\d.]+/g);
    const dark = around ? around[1] > 128 : preference.matches;
    document.documentElement.classList.toggle("dark", dark);
  };
  follow();
  preference.addEventListener("change", follow);
  if (frame) {
    // A host's theme arrives as a style sheet, with no event, some time after it is chosen.
    setInterval(follow, 500);
    new ResizeObserver(() =>
      requestAnimationFrame(() => {
        const height = Math.ceil(document.body.getBoundingClientRect().height);
        if (height) frame.style.height = `${height}px`;
      }),
    ).observe(document.body);
  }
}

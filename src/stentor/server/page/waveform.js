// A recording's waveform, with coloured regions, a playhead and zoom.
import { request } from "./api.js";
import { button, h, icon } from "./dom.js";
import { joined, RATE } from "./player.js";
import { clock } from "./words.js";

const MAX_SECONDS = 2 * 3600; // of a recording that are held in the page's memory
const HOP = 160; // samples to a peak
const AXIS = 20; // pixels
const TICKS = [0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800];

// The samples as Stentor hears them, so that any format plays and the times are the same.
/** @param {Upload} form */
export async function decoded(form) {
  const reader = (await request("POST decode", { form })).body?.getReader();
  const parts = [];
  for (let size = 0; size < 2 * RATE * MAX_SECONDS; ) {
    const part = (await reader?.read())?.value;
    if (!part) break;
    parts.push(part);
    size += part.length;
  }
  await reader?.cancel();
  const buffer = await new Blob(parts).arrayBuffer();
  return new Int16Array(buffer, 0, buffer.byteLength >> 1);
}

/** @param {Samples} samples @param {WaveOptions} options */
export function waveform(samples, { label, clicked, dragged }) {
  const duration = samples.length / RATE;
  const peaks = new Float32Array(Math.ceil(samples.length / HOP));
  for (let i = 0; i < samples.length; i++) {
    const at = (i / HOP) | 0;
    peaks[at] = Math.max(peaks[at], Math.abs(samples[i]));
  }
  const highest = peaks.reduce((a, b) => Math.max(a, b), 1);
  const canvas = h(dragged ? "canvas.choosing" : "canvas", { role: "img", ariaLabel: label });
  const strip = h("div", canvas);
  const view = h("div.strip", { onscroll: draw }, strip);
  let regions = /** @type {Region[]} */ ([]);
  let drag = /** @type {number[] | null} */ (null);
  let playhead = /** @type {number | null} */ (null);
  let zoom = 1;

  const scale = () => (view.clientWidth * zoom) / duration; // pixels to a second
  const xOf = (/** @type {number} */ time) => time * scale() - view.scrollLeft;
  /** @param {number} x */
  const timeOf = (x) => Math.min(Math.max((x + view.scrollLeft) / scale(), 0), duration);

  function draw() {
    const [width, height, ratio] = [view.clientWidth, canvas.clientHeight, devicePixelRatio];
    const pen = canvas.getContext("2d");
    if (!width || !pen) return;
    canvas.style.width = `${width}px`;
    Object.assign(canvas, { width: width * ratio, height: height * ratio });
    const [style, body] = [getComputedStyle(canvas), height - AXIS];
    const [quiet, lightness] = ["--wave", "--wave-lightness"].map((name) => style.getPropertyValue(name));
    const shown = drag ? [...regions, { start: Math.min(...drag), end: Math.max(...drag), hue: 205 }] : regions;
    const hues = new Array(width);
    pen.scale(ratio, ratio);
    for (const { start, end, hue } of shown) {
      pen.fillStyle = `hsl(${hue} 70% 50% / 0.14)`;
      pen.fillRect(xOf(start), 0, xOf(end) - xOf(start), body);
      hues.fill(hue, Math.max(xOf(start), 0), Math.max(xOf(end), 0));
    }
    for (let x = 0; x < width; x += 2) {
      const [first, last] = [x, x + 2].map((edge) => (timeOf(edge) * RATE) / HOP);
      const peak = peaks.subarray(first, last + 1).reduce((a, b) => Math.max(a, b), 0);
      const size = Math.max((peak / highest) ** 0.7 * (body - 12), 1);
      pen.fillStyle = hues[x] === undefined ? quiet : `hsl(${hues[x]} 65% ${lightness})`;
      pen.fillRect(x, (body - size) / 2, 1.5, size);
    }
    [pen.fillStyle, pen.font] = [style.color, `11px ${style.fontFamily}`];
    const step = TICKS.find((each) => each * scale() > 64) ?? 3600;
    for (let tick = Math.floor(timeOf(0) / step); xOf(tick * step) < width - 36; tick++) {
      pen.fillRect(xOf(tick * step), body, 1, 5);
      pen.fillText(clock(tick * step, step < 1 ? 1 : 0), xOf(tick * step) + 4, height - 5);
    }
    if (playhead !== null) pen.fillRect(xOf(playhead) - 1, 0, 2, body);
  }

  /** @param {number} factor */
  function setZoom(factor) {
    const middle = timeOf(view.clientWidth / 2);
    zoom = Math.min(Math.max(zoom * factor, 1), Math.max(duration / 2, 1));
    strip.style.width = `${100 * zoom}%`;
    view.scrollLeft = middle * scale() - view.clientWidth / 2;
    draw();
  }

  /** @param {number | null} time */
  function setPlayhead(time) {
    playhead = time;
    if (time !== null && (xOf(time) < 0 || xOf(time) > view.clientWidth)) view.scrollLeft = time * scale() - 20;
    draw();
  }

  canvas.onclick = (event) => clicked?.(timeOf(event.offsetX));
  if (dragged) {
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      drag = [timeOf(event.offsetX), timeOf(event.offsetX)];
    };
    canvas.onpointermove = (event) => {
      if (!drag) return;
      drag[1] = timeOf(event.offsetX);
      draw();
    };
    canvas.onpointerup = canvas.onpointercancel = ({ type }) => {
      const [start, end] = (drag ?? [0, 0]).toSorted((a, b) => a - b);
      drag = null;
      if (type === "pointerup" && (end - start) * scale() > 4) dragged(start, end);
      draw();
    };
  }
  new ResizeObserver(draw).observe(view);

  return {
    duration,
    element: h(
      "div",
      view,
      h(
        "div.zoom",
        h("small", dragged ? "Drag to choose speech" : "Click a turn to hear it"),
        button("round", icon("minus"), () => setZoom(1 / 2), { ariaLabel: "Zoom out" }),
        button("round", icon("plus"), () => setZoom(2), { ariaLabel: "Zoom in" }),
      ),
    ),
    /** @param {Region[]} marked */
    mark(marked) {
      regions = marked;
      draw();
    },
    /** What `playButton` needs to play some regions, one after another. @param {Span[]} spans */
    sound(spans) {
      if (spans[0].start >= duration) throw new Error("Only the first two hours can be played here.");
      const buffer = joined(spans.map(({ start, end }) => samples.subarray(start * RATE, end * RATE)));
      /** @param {number} played */
      const moved = (played) => {
        const span = spans.find(({ start, end }) => {
          played -= end - start;
          return played < 0;
        });
        setPlayhead(span ? span.end + played : null);
      };
      return { buffer, moved, ended: () => setPlayhead(null) };
    },
  };
}

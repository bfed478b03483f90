// The controls that several views share.
import { ask, request, session } from "./api.js";
import { attempt, button, dialog, field, fill, h, icon, toast } from "./dom.js";
import { capital, lookAlike, whole } from "./words.js";

const HUES = [205, 25, 150, 320, 265, 45, 180, 355, 95, 230];
let lists = 0;

/** @param {string} name */
function hueOf(name) {
  const sum = [...name].reduce((hash, letter) => (hash * 31 + (letter.codePointAt(0) ?? 0)) % 9973, 7);
  return HUES[sum % HUES.length];
}

/** @param {number} index */
export const nthHue = (index) => HUES[index % HUES.length];

/** A person's initials, or a question mark for nobody. @param {string | null} name */
export function avatar(name, hue = name ? hueOf(name) : 0) {
  const initials = name
    ?.split(" ")
    .slice(0, 2)
    .map((word) => [...word][0])
    .join("");
  const element = h(hue ? "span.avatar" : "span.avatar.nobody", { ariaHidden: "true" }, initials ?? "?");
  element.style.setProperty("--hue", `${hue}`);
  return element;
}

/** A title with lines of small print. @param {Node | string} title @param {Child[]} lines */
export const who = (title, ...lines) =>
  h(
    "div.who",
    title instanceof Node ? title : h("strong", title),
    lines.map((line) => h("small", line)),
  );

/** @param {number} number @param {string} title */
export const numbered = (number, title, lead = "") =>
  h("div.person", h("span.number", String(number)), lead ? who(h("h2", title), lead) : who(title));

/** @param {string[]} advice */
export const adviceList = (advice) =>
  h(
    "ul",
    advice.map((line) => h("li", whole(line))),
  );

/** @param {string} effort */
export const effortChip = (effort) => h(`span.chip.${effort}`, capital(effort));

/** An input that suggests the enrolled names, and takes a new one too. */
export function nameInput(value = "") {
  const names = h("datalist", { id: `names-${++lists}` });
  const input = h("input", { value, required: true, maxLength: 200, autocomplete: "off" });
  input.setAttribute("list", names.id);
  const loaded = attempt(() => ask("GET speakers")).then((people = []) => {
    fill(
      names,
      people.map(({ speaker }) => h("option", { value: speaker })),
    );
    return people;
  });
  return { input, names, loaded };
}

// Ask for a name, and do `work` with it. Resolves as `dialog` does.
/** @template T @param {NameDialog<T>} options */
export function askName({ title, text, label = "Name", action, work }) {
  const { input, names } = nameInput();
  const content = [h("p", text), field(label, input), names];
  const answer = dialog({ title, content, action, work: () => work(input.value.trim()) });
  input.select();
  return answer;
}

/** @param {string} name @param {string} text @param {() => Promise<Response>} work */
export function askToErase(name, text, work) {
  const content = h("p", `${text} This cannot be undone.`);
  return dialog({ title: `Erase ${name}?`, content, action: "Erase", danger: true, work });
}

// A place to drop files on, which is also a button that chooses them.
/** @param {string} label @param {string} hint @param {(files: File[]) => unknown} take */
export function dropZone(label, hint, take, { multiple = false } = {}) {
  /** @param {FileList | null} [files] */
  const give = (files) => files?.length && attempt(() => take([...files].slice(0, multiple ? undefined : 1)));
  const input = h("input.unseen", { type: "file", multiple, ariaLabel: label });
  input.onchange = () => {
    give(input.files);
    input.value = "";
  };
  const zone = h("label.drop", input, icon("upload"), h("span", h("strong", label), hint && h("small", hint)));
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    give(event.dataTransfer?.files);
  };
  return zone;
}

/** A job's progress. `watch` suits `runJob`. @param {string} label */
export function progress(label) {
  const [bar, text] = [h("progress", { ariaLabel: label }), h("span", `${label}…`)];
  let id = "";
  const cancel = button("small", "Cancel", () => request("DELETE jobs/{id}", { id }), { hidden: true });
  /** @param {Job} job */
  const watch = (job) => {
    [id, cancel.hidden] = [job.id, false];
    const step = job.progress;
    text.textContent = job.state === "queued" ? "Waiting for another job…" : `${step?.label ?? label}…`;
    if (step?.total) Object.assign(bar, { max: step.total, value: step.done });
    else bar.removeAttribute("value");
  };
  return { element: h("div.progress", { role: "status" }, text, bar, cancel), watch };
}

/** The options for files that need them: two talkers on two channels, or no header. */
export function readingOptions(changed = () => {}) {
  const number = () => h("input", { type: "number", min: "1", max: `${2 ** 31 - 1}`, placeholder: "Automatic" });
  const encodings = ["", ...session.about.raw_encodings].map((value) => h("option", { value }, value || "Automatic"));
  const [channel, track, rate, encoding] = [number(), number(), number(), h("select", encodings)];
  const element = h(
    "details",
    { onchange: () => attempt(changed) },
    h("summary", "How to read the file"),
    h(
      "div.grid.four",
      field("Channel", channel),
      field("Track", track),
      field("Raw rate, Hz", rate),
      field("Raw encoding", encoding),
    ),
  );
  /** @param {HTMLInputElement} input */
  const read = ({ validity, previousSibling, value }) => {
    if (validity.valid) return Number(value) || null;
    throw new Error(`Give “${previousSibling?.textContent}” a whole number from 1, or leave it empty.`);
  };
  /** @returns {Reading} */
  const values = () => ({
    channel: read(channel),
    track: read(track),
    raw_rate: read(rate),
    raw_encoding: encoding.value || null,
  });
  return { element, values };
}

/** @param {Schema<"Enrolment">} enrolment */
export function reportEnrolment(enrolment) {
  toast(`${enrolment.added ? "Enrolled" : "It was already enrolled"} as ${enrolment.speaker}.`);
  if (enrolment.sounds_like) toast(lookAlike(enrolment), "warn");
  return enrolment;
}

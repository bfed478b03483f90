// The controls that several views share.
import { get, request, session } from "./api.js";
import { attempt, button, dialog, field, fill, h, icon, toast } from "./dom.js";
import { capital } from "./words.js";

const HUES = [205, 25, 150, 320, 265, 45, 180, 355, 95, 230];
let lists = 0;

export function hueOf(name) {
  const sum = [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 9973, 7);
  return HUES[sum % HUES.length];
}

export const nthHue = (index) => HUES[index % HUES.length];

/** A person's initials, or a question mark for nobody. */
export function avatar(name, hue = name && hueOf(name)) {
  const initials = name
    ?.split(" ")
    .slice(0, 2)
    .map((word) => [...word][0])
    .join("");
  const element = h(
    hue ? "span.avatar" : "span.avatar.nobody",
    { ariaHidden: "true" },
    initials ?? "?",
  );
  element.style.setProperty("--hue", hue);
  return element;
}

export const numbered = (number, title, lead) =>
  h(
    "div.person",
    h("span.number", String(number)),
    h("div.who", h(lead ? "h2" : "strong", title), lead && h("small", lead)),
  );

export const effortChip = (effort) => h(`span.chip.${effort}`, capital(effort));

/** An input that suggests the enrolled names, and takes a new one too. */
export function nameInput(value = "") {
  const names = h("datalist", { id: `names-${++lists}` });
  const input = h("input", { value, required: true, maxLength: 200, autocomplete: "off" });
  input.setAttribute("list", names.id);
  const loaded = attempt(() => get("speakers")).then((people = []) => {
    fill(
      names,
      people.map(({ speaker }) => h("option", { value: speaker })),
    );
    return people;
  });
  return { input, names, loaded };
}

/** Ask for a name, and do `work` with it. Resolves as `dialog` does. */
export function askName({ title, text, label = "Name", value, action, work }) {
  const { input, names } = nameInput(value);
  const content = [h("p", text), field(label, input), names];
  const answer = dialog({ title, content, action, work: () => work(input.value.trim()) });
  input.select();
  return answer;
}

/** A place to drop files on, which is also a button that chooses them. */
export function dropZone(label, hint, take, { multiple = false } = {}) {
  const give = (files) =>
    files.length && attempt(() => take([...files].slice(0, multiple ? undefined : 1)));
  const input = h("input.unseen", { type: "file", multiple, ariaLabel: label });
  input.onchange = () => {
    give(input.files);
    input.value = "";
  };
  const zone = h(
    "label.drop",
    input,
    icon("upload"),
    h("span", h("strong", label), hint && h("small", hint)),
  );
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    give(event.dataTransfer.files);
  };
  return zone;
}

/** A job's progress. `watch` suits `runJob`. */
export function progress(label) {
  const [bar, text] = [h("progress", { ariaLabel: label }), h("span", `${label}…`)];
  let id = null;
  const cancel = button("small", "Cancel", () => request("DELETE", `jobs/${id}`), { hidden: true });
  const watch = (job) => {
    [id, cancel.hidden] = [job.id, false];
    const step = job.progress;
    text.textContent =
      job.state === "queued" ? "Waiting for another job…" : `${step?.label ?? label}…`;
    if (step?.total) Object.assign(bar, { max: step.total, value: step.done });
    else bar.removeAttribute("value");
  };
  return { element: h("div.progress", { role: "status" }, text, bar, cancel), watch };
}

/** The options for files that need them: two talkers on two channels, or no header. */
export function readingOptions(changed) {
  const number = () => h("input", { type: "number", min: 1, placeholder: "Automatic" });
  const encodings = ["", ...session.about.raw_encodings].map((value) =>
    h("option", { value }, value || "Automatic"),
  );
  const inputs = {
    channel: number(),
    track: number(),
    raw_rate: number(),
    raw_encoding: h("select", encodings),
  };
  const element = h(
    "details",
    { onchange: () => attempt(changed) },
    h("summary", "How to read the file"),
    h(
      "div.grid.four",
      field("Channel", inputs.channel),
      field("Track", inputs.track),
      field("Raw rate, Hz", inputs.raw_rate),
      field("Raw encoding", inputs.raw_encoding),
    ),
  );
  const values = () =>
    Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value || null]));
  return { element, values };
}

export const lookAlike = ({ speaker, sounds_like }) =>
  `This voice also matches ${sounds_like}. If ${speaker} is the same person, merge them under People.`;

export function reportEnrolment(enrolment) {
  toast(`${enrolment.added ? "Enrolled" : "It was already enrolled"} as ${enrolment.speaker}.`);
  if (enrolment.sounds_like) toast(lookAlike(enrolment), "warn");
  return enrolment;
}

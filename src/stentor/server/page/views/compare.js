// Compare: a known voice against questioned recordings, with a report for the case file.
import { request, runJob, save, session } from "../api.js";
import { button, field, fill, h, heading, icon, notice, problem } from "../dom.js";
import { dropZone, numbered, progress, readingOptions, who } from "../parts.js";
import { playButton } from "../player.js";
import { decoded, waveform } from "../waveform.js";
import { clock, seconds, sentence } from "../words.js";

/** @satisfies {Labels<CaseDetails>} */
const DETAILS = {
  number: "Case number",
  requested_by: "Requested by",
  examiner: "Examiner",
  qualifications: "Qualifications",
  laboratory: "Laboratory",
  population: "The relevant population",
};
/** @satisfies {Labels<CaseDetails>} */
const HYPOTHESES = { same_speaker: "Same-speaker hypothesis", different_speaker: "Different-speaker hypothesis" };
/** @type {Record<string, string>} */
const FILES = { html: "Download the report", json: "Download the record" };

// The ranges that can be drawn. The service judges the text itself, and names what is wrong.
/** @param {string} text @param {number} duration */
export function rangesIn(text, duration) {
  /** @param {string} part */
  const timeOf = (part) => part.split(":").reduce((sum, number) => 60 * sum + Number(number), 0);
  return text.split(",").flatMap((range) => {
    const [, start, end] = range.match(/^\s*([\d:.]+)\s*[-–]\s*([\d:.]*)\s*$/) ?? [];
    if (!start) return [];
    const span = { start: timeOf(start), end: Math.min(end ? timeOf(end) : duration, duration), hue: 205 };
    return span.end > span.start ? [span] : [];
  });
}

/** @param {File} audio @param {Work} remove */
function exhibit(audio, remove) {
  const [place, description] = [h("div"), h("input", { placeholder: "For the report" })];
  const times = h("input", { placeholder: "All of it", oninput: mark });
  const reading = readingOptions(load);
  /** @type {ReturnType<typeof waveform>} */
  let wave; // the player is disabled until there is one
  const ranges = () => rangesIn(times.value, wave.duration);
  const player = playButton(`Play the chosen speech of ${audio.name}`, () =>
    wave.sound(ranges().length ? ranges() : [{ start: 0, end: Math.min(wave.duration, 600) }]),
  );

  function mark() {
    wave?.mark(ranges());
  }

  /** @param {number} start @param {number} end */
  function dragged(start, end) {
    times.value = [times.value.trim(), `${clock(start)}-${clock(end)}`].filter(Boolean).join(", ");
    mark();
  }

  async function load() {
    fill(place, progress("Reading the file").element);
    player.disabled = true;
    try {
      const samples = await decoded({ audio, ...reading.values() });
      wave = waveform(samples, { label: `The waveform of ${audio.name}`, dragged });
      fill(place, wave.element);
      player.disabled = false;
      mark();
    } catch (error) {
      fill(place, problem(error));
    }
  }

  load();
  const element = h(
    "li.exhibit.stack.close",
    h(
      "div.person",
      player,
      who(audio.name),
      button("round", icon("close"), remove, { ariaLabel: `Remove ${audio.name}` }),
    ),
    place,
    h("div.grid", field("Speech to use", times, "Such as 0:10-0:25, 1:02-1:30"), field("Description", description)),
    reading.element,
  );
  /** @returns {Partial<Schema<"Selection">>} */
  const selection = () => ({ ...reading.values(), time: times.value.trim() || null });
  return { element, audio, description, selection };
}

/** @typedef {ReturnType<typeof exhibit>} Exhibit */

/** @param {number} number @param {string} title @param {string} lead @param {string} label */
function side(number, title, lead, label) {
  const [exhibits, list] = [/** @type {Set<Exhibit>} */ (new Set()), h("ul.stack")];
  /** @param {File} audio */
  const add = (audio) => {
    const added = exhibit(audio, () => {
      exhibits.delete(added);
      added.element.remove();
      zone.querySelector("input")?.focus();
    });
    exhibits.add(added);
    list.append(added.element);
  };
  const zone = dropZone(label, "Drop files here, or choose them", (files) => files.forEach(add), { multiple: true });
  return { exhibits, element: h("div.card.stack", numbered(number, title, lead), list, zone) };
}

/** @param {Schema<"Statement"> | Failure} said */
function finding(said) {
  if ("code" in said) return notice("bad", sentence(said));
  return h(
    "div.finding.stack.close",
    h("small", `${said.file} · ${seconds(said.speech_seconds)} of ${said.effort} speech`),
    h("p.conclusion", said.conclusion),
    said.warnings.map((warning) => notice("warn", warning)),
  );
}

/** @param {Finished<"POST compare">} job */
function results(job) {
  const downloads = job.files
    .toSorted()
    .map((name, i) =>
      button(i ? "" : "primary", [icon("download"), FILES[name.split(".").at(-1) ?? ""] ?? name], async () =>
        save(await request("GET jobs/{id}/{file}", { id: job.id, file: name }), name),
      ),
    );
  return [h("h2", { tabIndex: -1 }, "Result"), job.result.map(finding), h("div.actions.start", downloads)];
}

function open() {
  const known = side(1, "The known voice", "Recordings of one person", "Add known recordings");
  const questioned = side(
    2,
    "The questioned voice",
    "Choose the speech of one talker in each",
    "Add questioned recordings",
  );
  const inputs = Object.fromEntries(
    Object.keys({ ...DETAILS, ...HYPOTHESES }).map((name) => [
      name,
      name in DETAILS ? h("input") : h("textarea", { rows: 2 }),
    ]),
  );
  const sex = h(
    "select",
    Object.entries({ "": "Judge from the pitch", f: "Female", m: "Male" }).map(([value, text]) =>
      h("option", { value }, text),
    ),
  );
  const result = h("div.card.stack", { hidden: true });

  async function compare() {
    const sides = [known, questioned].map((each) => [...each.exhibits]);
    if (sides.some((own) => !own.length)) throw new Error("Add a known and a questioned recording first.");
    const all = sides.flat();
    const described = all.filter((each) => each.description.value);
    const details = Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value.trim()]));
    const exhibits = Object.fromEntries(described.map((each) => [nameOf(each, all), each.description.value]));
    const files = sides.map((own) => own.map((each) => new File([each.audio], nameOf(each, all))));
    const ways = sides.map((own) => own.map((each) => each.selection()));
    const working = progress("Comparing");
    fill(result, working.element).hidden = false;
    result.scrollIntoView({ block: "nearest" });
    try {
      const job = await runJob(
        "POST compare",
        {
          form: {
            known: files[0],
            questioned: files[1],
            selections: JSON.stringify(/** @satisfies {Selections} */ ({ known: ways[0], questioned: ways[1] })),
            case: JSON.stringify(/** @satisfies {CaseDetails} */ ({ ...details, exhibits })),
            sex: /** @type {"f" | "m"} */ (sex.value),
          },
        },
        working.watch,
      );
      fill(result, results(job)).querySelector("h2")?.focus();
    } catch (error) {
      fill(result, problem(error));
    }
    result.scrollIntoView({ block: "nearest" });
  }

  const element = h(
    "section",
    heading("Compare", "Weigh a questioned recording against a known voice, and get a report for the case file."),
    h("div.columns.even", known.element, questioned.element),
    h(
      "div.card.stack",
      numbered(3, "The case", "The report has a line to fill in for anything left empty"),
      h(
        "div.grid.three",
        Object.entries(DETAILS).map(([name, label]) => field(label, inputs[name])),
      ),
      h(
        "div.grid.three",
        Object.entries(HYPOTHESES).map(([name, label]) => field(label, inputs[name])),
        field("The known speaker's sex", sex),
      ),
      !session.about.population &&
        notice(
          "info",
          "This service has no reference population, so the ratio cannot be validated. Whoever runs it can give it one.",
        ),
      h("div.actions", button("primary.large", [icon("compare"), "Compare"], compare)),
    ),
    result,
  );
  return { element };
}

// Descriptions go by name, so two exhibits cannot share one.
/** @param {Exhibit} exhibit @param {Exhibit[]} all */
function nameOf(exhibit, all) {
  const earlier = all.slice(0, all.indexOf(exhibit)).filter((other) => other.audio.name === exhibit.audio.name);
  return earlier.length ? `(${earlier.length + 1}) ${exhibit.audio.name}` : exhibit.audio.name;
}

export default { title: "Compare", open };

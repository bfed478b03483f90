// Compare: a known voice against questioned recordings, with a report for the case file.
import { form, request, runJob, save, session } from "../api.js";
import { button, field, fill, h, heading, icon, notice } from "../dom.js";
import { dropZone, numbered, progress, readingOptions } from "../parts.js";
import { playButton } from "../player.js";
import { decoded, waveform } from "../waveform.js";
import { capital, clock, seconds, sentence } from "../words.js";

const DETAILS = {
  number: "Case number",
  requested_by: "Requested by",
  examiner: "Examiner",
  qualifications: "Qualifications",
  laboratory: "Laboratory",
  population: "The relevant population",
};
const HYPOTHESES = {
  same_speaker: "Same-speaker hypothesis",
  different_speaker: "Different-speaker hypothesis",
};
const FILES = { html: "Download the report", json: "Download the record" };

/** The ranges that can be drawn. The service judges the text itself, and names what is wrong. */
function rangesIn(text, duration) {
  const timeOf = (part) => part.split(":").reduce((sum, number) => 60 * sum + Number(number), 0);
  return text.split(",").flatMap((range) => {
    const [, start, end] = range.match(/^\s*([\d:.]+)\s*[-–]\s*([\d:.]*)\s*$/) ?? [];
    const span = start && {
      start: timeOf(start),
      end: Math.min(end ? timeOf(end) : duration, duration),
      hue: 205,
    };
    return span?.end > span?.start ? [span] : [];
  });
}

function exhibit(audio, remove) {
  const [place, description] = [h("div"), h("input", { placeholder: "For the report" })];
  const times = h("input", { placeholder: "All of it", oninput: mark });
  const reading = readingOptions(load);
  let wave = null;
  const ranges = () => rangesIn(times.value, wave.duration);
  const player = playButton(`Play the chosen speech of ${audio.name}`, () =>
    wave.sound(ranges().length ? ranges() : [{ start: 0, end: Math.min(wave.duration, 600) }]),
  );

  function mark() {
    wave?.mark(ranges());
  }

  function dragged(start, end) {
    times.value = [times.value.trim(), `${clock(start)}-${clock(end)}`].filter(Boolean).join(", ");
    mark();
  }

  async function load() {
    fill(place, progress("Reading the file").element);
    player.disabled = true;
    try {
      wave = waveform(await decoded(form({ audio, ...reading.values() })), {
        label: `The waveform of ${audio.name}`,
        dragged,
      });
      fill(place, wave.element);
      player.disabled = false;
      mark();
    } catch (error) {
      fill(place, notice("bad", capital(sentence(error.message))));
    }
  }

  load();
  const element = h(
    "li.exhibit.stack.close",
    h(
      "div.person",
      player,
      h("div.who", h("strong", audio.name)),
      button("round", icon("close"), remove, { ariaLabel: `Remove ${audio.name}` }),
    ),
    place,
    h(
      "div.grid",
      field("Speech to use", times, "Such as 0:10-0:25, 1:02-1:30"),
      field("Description", description),
    ),
    reading.element,
  );
  return {
    element,
    audio,
    description,
    selection: () => ({ ...reading.values(), time: times.value.trim() || null }),
  };
}

function side(number, title, lead, label) {
  const [exhibits, list] = [new Set(), h("ul.stack")];
  const add = (audio) => {
    const added = exhibit(audio, () => {
      exhibits.delete(added);
      added.element.remove();
      zone.querySelector("input").focus();
    });
    exhibits.add(added);
    list.append(added.element);
  };
  const zone = dropZone(label, "Drop files here, or choose them", (files) => files.forEach(add), {
    multiple: true,
  });
  return { exhibits, element: h("div.card.stack", numbered(number, title, lead), list, zone) };
}

function finding(said) {
  if (said.error)
    return notice("bad", h("strong", said.file), h("p", capital(sentence(said.error))));
  return h(
    "div.finding.stack.close",
    h("small", `${said.file} · ${seconds(said.speech_seconds)} of ${said.effort} speech`),
    h("p.conclusion", said.conclusion),
    said.warnings.map((warning) => notice("warn", warning)),
  );
}

function results(job) {
  const downloads = job.files
    .toSorted()
    .map((name, i) =>
      button(
        i ? "" : "primary",
        [icon("download"), FILES[name.split(".").at(-1)] ?? name],
        async () => save(await request("GET", `jobs/${job.id}/${name}`), name),
      ),
    );
  return [
    h("h2", { tabIndex: -1 }, "Result"),
    job.result.map(finding),
    h("div.actions.start", downloads),
  ];
}

function open() {
  const known = side(1, "The known voice", "Recordings of one person", "Add known recordings");
  const questioned = side(
    2,
    "The questioned voice",
    "Choose the speech of one talker in each",
    "Add questioned recordings",
  );
  const inputs = Object.fromEntries([
    ...Object.keys(DETAILS).map((name) => [name, h("input")]),
    ...Object.keys(HYPOTHESES).map((name) => [name, h("textarea", { rows: 2 })]),
  ]);
  const sex = h(
    "select",
    Object.entries({ "": "Judge from the pitch", f: "Female", m: "Male" }).map(([value, text]) =>
      h("option", { value }, text),
    ),
  );
  const result = h("div.card.stack", { hidden: true });

  async function compare() {
    const sides = { known: [...known.exhibits], questioned: [...questioned.exhibits] };
    if (!sides.known.length || !sides.questioned.length)
      throw new Error("Add a known and a questioned recording first.");
    const ofSides = (part) =>
      Object.fromEntries(Object.entries(sides).map(([name, own]) => [name, own.map(part)]));
    const all = Object.values(sides).flat();
    const described = all.filter((each) => each.description.value);
    const details = Object.fromEntries(
      Object.entries(inputs).map(([name, input]) => [name, input.value.trim()]),
    );
    const exhibits = Object.fromEntries(
      described.map((each) => [nameOf(each, all), each.description.value]),
    );
    const body = form({
      ...ofSides((each) => new File([each.audio], nameOf(each, all))),
      selections: JSON.stringify(ofSides((each) => each.selection())),
      case: JSON.stringify({ ...details, exhibits }),
      sex: sex.value,
    });
    const working = progress("Comparing");
    fill(result, working.element).hidden = false;
    result.scrollIntoView({ block: "nearest" });
    try {
      fill(result, results(await runJob("compare", body, working.watch)));
      result.firstChild.focus();
    } catch (error) {
      fill(result, h("div", { role: "alert" }, notice("bad", sentence(error.message))));
    }
    result.scrollIntoView({ block: "nearest" });
  }

  const element = h(
    "section",
    heading(
      "Compare",
      "Weigh a questioned recording against a known voice, and get a report for the case file.",
    ),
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

/** Descriptions go by name, so two exhibits cannot share one. */
function nameOf(exhibit, all) {
  const earlier = all
    .slice(0, all.indexOf(exhibit))
    .filter((other) => other.audio.name === exhibit.audio.name);
  return earlier.length ? `(${earlier.length + 1}) ${exhibit.audio.name}` : exhibit.audio.name;
}

export default { title: "Compare", open };

// Recordings: who speaks when in a file.
import { ask, request, runJob, save } from "../api.js";
import { button, fill, h, heading, icon, problem } from "../dom.js";
import {
  askName,
  avatar,
  dropZone,
  effortChip,
  nthHue,
  progress,
  readingOptions,
  reportEnrolment,
  who,
} from "../parts.js";
import { playButton, stop } from "../player.js";
import { decoded, waveform } from "../waveform.js";
import { capital, clock, count, seconds, verdict, voiceName } from "../words.js";

/** @type {Record<string, string>} */
const EXPORTS = { "turns.csv": "CSV", "turns.rttm": "RTTM", "turns.TextGrid": "TextGrid", "timeline.html": "Timeline" };
const PAGE_TURNS = 200;
const ENROLLED_TURNS = 30; // of each effort: the longest

// Enrol a voice's calm turns and its shouts apart, since the store keeps the two apart.
/** @param {string} name @param {Turn[]} turns @param {Upload} upload */
async function enrolTurns(name, turns, upload) {
  const alone = turns.filter((turn) => !turn.overlap.length);
  const usable = (alone.length ? alone : turns).toSorted((a, b) => b.end - b.start - (a.end - a.start));
  const groups = [false, true].map((loud) => usable.filter((turn) => (turn.effort === "shouted") === loud));
  const results = await Promise.allSettled(
    groups
      .filter((group) => group.length)
      .map((group) => {
        const time = group
          .slice(0, ENROLLED_TURNS)
          .map(({ start, end }) => `${start.toFixed(2)}-${end.toFixed(2)}`)
          .join();
        return ask("POST speakers/{name}/recordings", { name, form: { ...upload, time } });
      }),
  );
  const done = results.find((result) => result.status === "fulfilled");
  if (!done) throw results.find((result) => result.status === "rejected")?.reason;
  return reportEnrolment(done.value).speaker;
}

/** @param {Finished<"POST scan">} job @param {Samples} samples @param {Upload} upload */
function scanned(job, samples, upload) {
  const { segments, evidence, file } = job.result;
  const voices = Map.groupBy(segments, (turn) => turn.voice);
  const hues = new Map([...voices.keys()].map((voice, i) => [voice, nthHue(i)]));
  const names = /** @type {Map<string, string>} */ (new Map());
  const players = /** @type {HTMLElement[]} */ ([]);
  const [cast, list] = [h("ul.rows", { ariaLabel: "Voices" }), h("ol.rows", { ariaLabel: "Turns" })];
  const more = button("wide", "Show more turns", () => showTurns(players.length + PAGE_TURNS));
  /** @param {number} time */
  const clicked = (time) => {
    const index = segments.findIndex(({ start, end }) => start <= time && time <= end);
    if (index >= players.length) showTurns(index + 1);
    players[index]?.click();
  };
  const wave = waveform(samples, { label: `The waveform of ${file}, with its turns`, clicked });
  /** @param {Turn} turn */
  const nameOf = (turn) => names.get(turn.voice) ?? voiceName(turn);
  /** @param {Turn} turn */
  const face = (turn) => avatar(names.get(turn.voice) ?? turn.speaker, hues.get(turn.voice));

  /** @param {string} voice @param {Turn[]} turns */
  async function nameVoice(voice, turns) {
    const speaker = await askName({
      title: `Who is ${voiceName(turns[0])}?`,
      text: "This voice's turns are enrolled under the name, so listen to them first.",
      action: "Enrol",
      work: (name) => enrolTurns(name, turns, upload),
    });
    if (!speaker) return;
    names.set(voice, speaker);
    render();
    cast.children[[...voices.keys()].indexOf(voice)].querySelector("button")?.focus();
  }

  /** @param {[string, Turn[]]} entry */
  function voiceRow([voice, turns]) {
    const talking = turns.reduce((sum, turn) => sum + turn.end - turn.start, 0);
    return h(
      "li.person",
      face(turns[0]),
      who(nameOf(turns[0]), `${count(turns.length, "turn")} · ${clock(talking, 0)}`),
      !turns[0].speaker && !names.has(voice) && button("small", "Name", () => nameVoice(voice, turns)),
      playButton(`Play ${nameOf(turns[0])}`, () => wave.sound(turns.slice(0, ENROLLED_TURNS))),
    );
  }

  /** @param {number} wanted */
  function showTurns(wanted) {
    for (const turn of segments.slice(players.length, wanted)) {
      const said = names.has(turn.voice) ? ["Named by you"] : [verdict(turn), capital(evidence[players.length] ?? "")];
      const others = turn.overlap.map((voice) => {
        const [first] = voices.get(voice) ?? [];
        return first ? nameOf(first) : voice;
      });
      players.push(playButton(`Play ${nameOf(turn)}, ${clock(turn.start)}`, () => wave.sound([turn])));
      list.append(
        h(
          "li.turn",
          face(turn),
          who(nameOf(turn), [...said, others.length && `with ${others.join(", ")}`].filter(Boolean).join(" · ")),
          h(
            "div.facts",
            effortChip(turn.effort),
            h("div.when", h("span", clock(turn.start)), h("small", seconds(turn.end - turn.start))),
          ),
          players.at(-1),
        ),
      );
    }
    more.hidden = players.length === segments.length;
  }

  function render() {
    fill(cast, [...voices].map(voiceRow));
    fill(list);
    showTurns(Math.max(players.splice(0).length, PAGE_TURNS));
  }

  const exports = job.files.map((name) =>
    button("small", [icon("download"), EXPORTS[name]], async () => {
      const response = await request("POST jobs/{id}/{file}", {
        id: job.id,
        file: name,
        json: { names: Object.fromEntries(names) },
      });
      await save(response, `${file.replace(/\.[^.]*$/, "")}-${name}`);
    }),
  );
  wave.mark(segments.map(({ start, end, voice }) => ({ start, end, hue: hues.get(voice) })));
  render();
  return [
    h(
      "div.card.stack",
      h(
        "div.foot",
        who(
          h("h2", file),
          `${clock(job.result.seconds, 0)} · ${count(voices.size, "voice")} · ${count(segments.length, "turn")}`,
        ),
        h("div.actions", { role: "group", ariaLabel: "Export" }, exports),
      ),
      wave.element,
    ),
    h(
      "div.columns",
      h("div.card.flush", h("h2.bar", "Voices"), cast),
      h("div.card.flush", h("h2.bar", "Turns"), list, more),
    ),
  ];
}

function open() {
  const result = h("div.stack");
  let audio = /** @type {File | null} */ (null);
  let latest = 0;

  async function scan(file = audio) {
    audio = file;
    if (!audio) return;
    const [working, upload, own] = [progress("Reading the file"), { audio, ...reading.values() }, ++latest];
    stop();
    fill(result, h("div.card", working.element));
    zone.classList.remove("tall");
    const content = await runJob("POST scan", { form: upload }, working.watch)
      .then(async (job) => scanned(job, await decoded(upload), upload))
      .catch(problem);
    if (own === latest) fill(result, content);
  }

  const reading = readingOptions(scan);
  const zone = dropZone(
    "Drop a recording here, or choose one",
    "Audio or video, in almost any format. It is not kept.",
    ([file]) => scan(file),
  );
  zone.classList.add("tall");
  const element = h(
    "section",
    heading("Recordings", "Find who speaks when in a call, a radio log or a video."),
    h("div.stack.close", zone, reading.element),
    result,
  );
  return { element };
}

export default { title: "Recordings", open };

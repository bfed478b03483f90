// People: who is enrolled and what they lack, and mending mistakes.
import { ask, request } from "../api.js";
import { attempt, button, dialog, empty, field, fill, h, heading, icon, notice, toast } from "../dom.js";
import { adviceList, askName, askToErase, avatar, effortChip, who } from "../parts.js";
import { fetched, playButton } from "../player.js";
import { count, seconds } from "../words.js";
import { soundChecks } from "./soundcheck.js";

const MAX_LISTED = 200;

function open() {
  const [list, detail, rest] = [h("ul.rows", { ariaLabel: "People" }), h("div.card.flush"), h("p.rest")];
  const search = h("input", {
    type: "search",
    placeholder: "Find a person",
    ariaLabel: "Find a person",
    oninput: showList,
  });
  const columns = h("div.columns", h("div.card.flush", h("div.bar", search), h("div.scrolling", list, rest)), detail);
  const nobody = h(
    "div.card",
    empty(
      "people",
      "Nobody is enrolled",
      h("p", "Enrol a person from the microphone or from files. It takes about a minute."),
      h("a.button.primary", { href: "#enrol" }, "Enrol the first person"),
    ),
  );
  const checks = soundChecks();
  const toChecks = button("", "Sound check", checks.reveal, { hidden: true });
  let people = /** @type {Schema<"Speaker">[]} */ ([]);
  let chosen = "";
  columns.hidden = nobody.hidden = true;

  async function refresh(name = chosen) {
    people = await ask("GET speakers");
    chosen = (people.find((each) => each.speaker === name) ?? people[0])?.speaker ?? "";
    [columns.hidden, nobody.hidden] = [!chosen, Boolean(chosen)];
    showList();
    await Promise.all([chosen && showPerson(), checks.refresh(people.length > 0)]);
    toChecks.hidden = checks.element.hidden;
  }

  // After a dialog that changed the store. `name` is who to show then.
  /** @param {unknown} answer @param {string} message */
  async function changed(answer, message, name = chosen) {
    if (!answer) return;
    toast(message);
    await refresh(name);
    detail.querySelector("h2")?.focus();
  }

  function showList() {
    const found = people.filter(({ speaker }) => speaker.toLowerCase().includes(search.value.trim().toLowerCase()));
    fill(
      list,
      found.slice(0, MAX_LISTED).map(({ speaker, lacks }) => {
        const onclick = () =>
          attempt(async () => {
            chosen = speaker;
            showList();
            await showPerson();
            detail.querySelector("h2")?.focus();
          });
        return h(
          "li",
          h(
            "button.person",
            { onclick, ariaCurrent: speaker === chosen ? "true" : null },
            avatar(speaker),
            h(
              "span.who",
              h("strong", speaker),
              lacks.length ? h("small.lacks", `Lacks ${lacks.join(", ")}`) : h("small.ready", "Lacks nothing"),
            ),
          ),
        );
      }),
    );
    rest.textContent = found.length > MAX_LISTED ? `And ${found.length - MAX_LISTED} more. Type to find them.` : "";
    if (!found.length) rest.textContent = "Nobody has that name.";
  }

  /** @param {string} speaker */
  async function rename(speaker) {
    const input = h("input", { value: speaker, required: true, maxLength: 200 });
    const work = () => request("PATCH speakers/{name}", { name: speaker, json: { speaker: input.value } });
    const answer = await dialog({ title: `Rename ${speaker}`, content: field("Name", input), action: "Rename", work });
    await changed(answer, `Renamed ${speaker} to ${input.value.trim()}.`, input.value.trim());
  }

  /** @param {string} speaker */
  async function merge(speaker) {
    const answer = await askName({
      title: `Merge into ${speaker}`,
      text: `For one person who was enrolled under two names. ${speaker} gets the other's recordings, and the other name is erased.`,
      label: "The other name",
      action: "Merge",
      work: (other) => ask("POST speakers/{name}/merge", { name: speaker, json: { speaker: other } }),
    });
    await changed(answer, `Merged into ${speaker}.`);
  }

  /** @param {string} name */
  async function erasePerson(name) {
    const work = () => request("DELETE speakers/{name}", { name });
    const answer = await askToErase(name, "Their name, audio and voiceprints are erased.", work);
    await changed(answer, `Erased ${name}.`);
  }

  /** @param {Schema<"EnrolledRecording">} recording @param {boolean} only */
  function recordingRow({ id, file, effort, speech_seconds, notes, day, audio_kept, speaker }, only) {
    const name = file.split(/[/\\]/).at(-1) ?? file;
    const when = day && (/^\d{4}-\d\d-/.test(day) ? day : `session ${day}`);
    const last = only ? ` It is the last recording of ${speaker}, who goes with it.` : "";
    const move = async () => {
      const moved = await askName({
        title: "Whose voice is it?",
        text: `${name} moves to them.${last}`,
        action: "Move",
        work: (to) => ask("PATCH recordings/{id}", { id, json: { speaker: to } }),
      });
      await changed(moved, `Moved to ${moved?.speaker}.`);
    };
    const erase = async () => {
      const work = () => request("DELETE recordings/{id}", { id });
      const answer = await askToErase(name, `Its audio and voiceprint are erased.${last}`, work);
      await changed(answer, "Erased the recording.");
    };
    const player = playButton(audio_kept ? `Play ${name}` : "The audio was not kept", () =>
      fetched(request("GET recordings/{id}/audio", { id })),
    );
    player.disabled = !audio_kept;
    return h(
      "li.recording",
      player,
      who(h("strong", { title: file }, name), [seconds(speech_seconds), when, ...notes].filter(Boolean).join(" · ")),
      effortChip(effort),
      h(
        "div.actions",
        button("small", "Move", move, { ariaLabel: `Move ${name}` }),
        button("small.risky", "Erase", erase, { ariaLabel: `Erase ${name}` }),
      ),
    );
  }

  async function showPerson() {
    const { speaker, recordings, advice } = await ask("GET speakers/{name}", { name: chosen });
    if (speaker !== chosen) return;
    const speech = recordings.reduce((sum, recording) => sum + recording.speech_seconds, 0);
    fill(
      detail,
      h(
        "div.stack.padded",
        h(
          "div.foot",
          h(
            "div.person",
            avatar(speaker),
            who(
              h("h2", { tabIndex: -1 }, speaker),
              `${count(recordings.length, "recording")} · ${seconds(speech)} of speech`,
            ),
          ),
          h(
            "div.actions",
            button("small", "Rename", () => rename(speaker)),
            people.length > 1 && button("small", "Merge", () => merge(speaker)),
            button("small.risky", "Erase person", () => erasePerson(speaker)),
          ),
        ),
        notice(
          advice.length ? "info" : "good",
          h("strong", advice.length ? "What would help most" : "Nothing more is needed"),
          adviceList(advice),
          h("a", { href: `#enrol/${encodeURIComponent(speaker)}` }, "Add recordings"),
        ),
      ),
      h(
        "ul.rows.ruled",
        { ariaLabel: "Recordings" },
        recordings.map((each) => recordingRow(each, recordings.length === 1)),
      ),
    );
  }

  const element = h(
    "section",
    heading(
      "People",
      "Who is enrolled, and what would make each easier to name.",
      toChecks,
      h("a.button.primary", { href: "#enrol" }, icon("plus"), "Enrol a person"),
    ),
    nobody,
    columns,
    checks.element,
  );
  return { element, enter: () => refresh() };
}

export default { title: "People", open };

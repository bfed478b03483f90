// Enrol: a name, some calm speech, and then some shouts.
import { ask, session } from "../api.js";
import { attempt, button, field, fill, h, heading, icon, notice } from "../dom.js";
import { clippedSamples, levelMeter, openMicrophone, wavFile } from "../microphone.js";
import { adviceList, avatar, dropZone, effortChip, nameInput, readingOptions, who } from "../parts.js";
import { clock, count, explain, lookAlike, Refused, seconds, sentence } from "../words.js";

const STEPS = ["Name", "Calm speech", "Shouting", "Done"];
const MAX_TAKE_SECONDS = 90;
const CLIPPED_SHARE = 0.001;
const PARTS = {
  calm: {
    title: "Read this calmly",
    lead: "Use your everyday voice, a hand's length from the microphone.",
    script:
      "We left the station just after six and followed the river road north. The wind had dropped, " +
      "but thin smoke still hung over the bridge. Two of us checked the yard, while the others " +
      "measured the fuel and put fresh water on the truck.",
    leastSeconds: 3,
    stated: null,
    overloaded: "It was too loud for the microphone, and is distorted. Move back a little.",
    wrongEfforts: ["shouted"],
    wrongEffort: "That sounded like shouting. Use your everyday voice.",
  },
  loud: {
    title: "Now shout this",
    lead: "Step back two paces first. Shout as you would across a busy street.",
    script:
      "Get out of the building, now! Everybody move back! I need help over here, by the north stairs! " +
      "Can anybody hear me?",
    leastSeconds: 1.5,
    stated: "shouted",
    overloaded: "It was too loud for the microphone, and is distorted. Step further back, or turn its input down.",
    wrongEfforts: ["soft", "normal"],
    wrongEffort: "That did not sound like a shout.",
  },
};

/** @typedef {typeof PARTS.calm | typeof PARTS.loud} Part */

// A record button with its meter.
/** @param {string} name @param {(take: File, clipped: boolean) => unknown} taken */
function recorder(name, taken) {
  const [meter, time] = [levelMeter(), h("span.time", "0:00")];
  let microphone = /** @type {Microphone | null} */ (null);
  let blocks = /** @type {Samples[]} */ ([]);
  const show = () => {
    fill(toggle, icon(microphone ? "stop" : "enrol"), microphone ? "Stop" : "Record");
    toggle.className = microphone ? "danger large" : "primary large";
    meter.show();
  };
  const samples = () => blocks.reduce((sum, block) => sum + block.length, 0);
  const close = () => {
    microphone?.close();
    microphone = null;
    show();
  };
  const finish = () => {
    if (!microphone) return;
    const file = wavFile(blocks, microphone.rate, `${name}.wav`);
    close();
    return taken(file, blocks.reduce((sum, block) => sum + clippedSamples(block), 0) > CLIPPED_SHARE * samples());
  };
  /** @param {Samples} block */
  const take = (block) => {
    if (!microphone) return;
    blocks.push(block);
    meter.show(block);
    time.textContent = clock(samples() / microphone.rate, 0);
    if (samples() > MAX_TAKE_SECONDS * microphone.rate) attempt(finish);
  };
  const toggle = button("", "", async () => {
    if (microphone) return finish();
    blocks = [];
    microphone = await openMicrophone(take, () => attempt(finish));
    if (toggle.isConnected) show();
    else close(); // the view was left while the browser asked for permission
  });
  show();
  return { element: h("div.recorder", toggle, meter.element, time), close };
}

function open() {
  const [steps, card] = [h("ol.steps"), h("div.card.stack")];
  let speaker = "";
  /** @type {ReturnType<typeof recorder>} */
  let recording;

  /** @param {number} index @param {string} title @param {Child[]} content */
  function step(index, title, ...content) {
    fill(
      steps,
      STEPS.map((name, i) =>
        h(
          i < index ? "li.past" : "li",
          { ariaCurrent: i === index ? "step" : null },
          h("span", i < index ? icon("check") : String(i + 1)),
          h("b", name),
        ),
      ),
    );
    fill(card, h("h2", { tabIndex: -1 }, title), content)
      .querySelector("h2")
      ?.focus();
  }

  function askWho(name = "") {
    const { input, names, loaded } = nameInput(name);
    const hint = h("span", "A name that is enrolled already gets more recordings.");
    /** @param {Event} event */
    const onsubmit = async (event) => {
      event.preventDefault();
      const typed = input.value.trim().replace(/\s+/g, " ");
      const known = (await loaded).find((each) => each.speaker.toLowerCase() === typed.toLowerCase());
      speaker = known?.speaker ?? typed;
      const { speech_seconds = 0, loud_seconds = 0 } = known ?? {};
      const shout = () => collect(PARTS.loud, session.about.loud_seconds, loud_seconds, finish);
      if (speaker) collect(PARTS.calm, session.about.calm_seconds, speech_seconds - loud_seconds, shout);
    };
    step(
      0,
      "Who is this?",
      h("p.muted", "It takes about a minute: one passage read calmly, and a few lines shouted."),
      h(
        "form.stack",
        { onsubmit },
        field("Name", input, hint),
        names,
        h("div.actions", h("button.primary", "Continue")),
      ),
    );
    input.focus();
  }

  /** @param {Part} part @param {number} enough @param {number} have @param {Work} next */
  function collect(part, enough, have, next) {
    const [heard, tally] = [h("div.stack", { role: "status" }), h("div.tally")];
    /** @param {Work} then */
    const leave = (then) => () => {
      recording.close();
      return then();
    };
    const onward = button("", "", leave(next));
    const reading = readingOptions();

    function showTally() {
      const text = have >= enough ? `${seconds(have)} of speech: enough` : `${seconds(have)} of the ${enough} s needed`;
      fill(tally, h("progress", { max: enough, value: have, ariaLabel: "Speech enrolled" }), h("small", text));
      onward.textContent = have ? "Continue" : "Skip";
      onward.className = have >= enough ? "primary" : "";
    }

    /** @param {Upload} upload @param {(tone: Tone, ...text: Child[]) => void} line */
    async function keep(upload, line) {
      const enrolment = await ask("POST speakers/{name}/recordings", {
        name: speaker,
        form: { ...upload, effort: part.stated },
      });
      if (enrolment.added) have += enrolment.speech_seconds ?? 0;
      showTally();
      line(
        "good",
        enrolment.added ? "Enrolled." : "This was enrolled before, and counts once.",
        have < enough && " Please add a little more.",
        enrolment.notes.includes("noisy") && " There is much noise; a quieter place would be better.",
      );
      if (enrolment.sounds_like) heard.append(notice("warn", lookAlike(enrolment)));
    }

    /** @param {File} audio */
    async function check(audio, recorded = false, clipped = false) {
      const upload = { audio, ...(recorded ? {} : reading.values()) };
      const place = heard.appendChild(h("div"));
      let facts = /** @type {Schema<"Detection"> | null} */ (null);
      /** @param {Tone} tone @param {Child[]} text */
      const line = (tone, ...text) =>
        fill(
          place,
          notice(
            tone,
            h(
              "div.heard",
              !recorded && h("strong", audio.name),
              facts && ["Heard:", effortChip(facts.effort), `${seconds(facts.speech_seconds)} of speech`],
            ),
            h("p", text),
          ),
        );
      /** A take's file name would mean nothing to the talker. @param {unknown} error */
      const fail = (error) => {
        const unnamed = recorded && error instanceof Refused && { ...error.failure, file: null };
        line("bad", unnamed ? sentence(unnamed) : explain(error), recorded && " Please record it again.");
      };
      line("info", "Listening to it…");
      try {
        facts = await ask("POST detect", { form: upload });
        const fault =
          clipped || facts.notes.includes("clipped")
            ? part.overloaded
            : part.wrongEfforts.includes(facts.effort) && part.wrongEffort;
        if (recorded && facts.speech_seconds < part.leastSeconds) {
          line("warn", "That was too little speech. Please record it again, right to the end.");
        } else if (fault) {
          const anyway = button("small", "Keep it anyway", () =>
            keep(upload, line)
              .catch(fail)
              .then(() => onward.focus()),
          );
          line("warn", fault, recorded && " Please record it again. ", anyway);
        } else await keep(upload, line);
      } catch (error) {
        fail(error);
      }
    }

    recording = recorder(part.stated ?? "calm", (file, clipped) => {
      fill(heard);
      return check(file, true, clipped);
    });
    /** @param {File[]} files */
    const fromFiles = async (files) => {
      fill(heard);
      for (const file of files) await check(file);
    };
    showTally();
    step(
      part.stated ? 2 : 1,
      `${part.title}, ${speaker}`,
      h("p.muted", part.lead),
      h(part.stated ? "blockquote.loud" : "blockquote", part.script),
      recording.element,
      heard,
      dropZone("Or use files", "Any recordings of this person alone", fromFiles, { multiple: true }),
      reading.element,
      h("div.foot", tally, h("div.actions", button("", "Start again", leave(askWho)), onward)),
    );
  }

  async function finish() {
    const person = (await ask("GET speakers")).find((each) => each.speaker === speaker);
    const another = button("primary", person ? "Enrol another person" : "Start again", () => askWho());
    if (!person)
      return step(3, "Nothing was enrolled", h("p.muted", "No recording was kept."), h("div.actions", another));
    const { advice } = await ask("GET speakers/{name}", { name: speaker });
    step(
      3,
      `${speaker} is enrolled`,
      h(
        "div.person",
        avatar(speaker),
        who(speaker, `${count(person.recordings, "recording")} · ${seconds(person.speech_seconds)} of speech`),
      ),
      advice.length && notice("info", h("strong", "What would help most"), adviceList(advice)),
      h("div.actions", h("a.button", { href: "#live" }, "Try it live"), another),
    );
  }

  askWho();
  const element = h(
    "section.narrow",
    heading("Enrol", "Teach Stentor a voice. A person's own shouts are what lets it name them in an emergency."),
    steps,
    card,
  );
  return { element, enter: (name = "") => name && askWho(name), leave: () => recording?.close() };
}

export default { title: "Enrol", open };

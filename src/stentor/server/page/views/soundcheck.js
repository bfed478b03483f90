// The sound check, step by step, and the links that it has taught the store.
import { ask, request, runJob, save } from "../api.js";
import { button, field, fill, h, icon, notice } from "../dom.js";
import { askToErase, dropZone, numbered, progress, readingOptions, who } from "../parts.js";
import { count, explain, sentence } from "../words.js";

/** @param {Schema<"SoundCheck">} link */
function forecast({ held_out, named_before, named_after }) {
  if (!held_out) return "There are too few clips to say what it gains.";
  const [before, after] = [named_before, named_after].map((share) => Math.round(10 * share));
  return `Of 10 short recordings over it, expect about ${after} to get their name. Before, it was ${before}.`;
}

export function soundChecks() {
  const [list, result] = [h("ul.rows.ruled", { ariaLabel: "Links" }), h("div.stack.close", { role: "status" })];
  const [name, reading] = [h("input", { maxLength: 200, placeholder: "Such as: Fireground radio" }), readingOptions()];

  /** @param {Schema<"SoundCheck">} link */
  function linkRow(link) {
    const erase = async () => {
      const text = "Its audio is erased, with all that was learned from it.";
      const work = () => request("DELETE soundchecks/{name}", { name: link.name });
      if (!(await askToErase(link.name, text, work))) return;
      fill(result);
      await showLinks();
      name.focus();
    };
    return h(
      "li.person",
      h("span.avatar.nobody", icon("live")),
      who(
        link.name,
        forecast(link),
        `${link.day} · ${count(link.clips, "clip")} · ${link.speakers} of ${link.enrolled} people heard`,
      ),
      button("small.risky", "Erase", erase, { ariaLabel: `Erase ${link.name}` }),
    );
  }

  async function showLinks() {
    const links = await ask("GET soundchecks");
    fill(list, links.map(linkRow)).hidden = !links.length;
  }

  /** @param {File[]} files */
  async function learn([audio]) {
    if (!name.value.trim()) {
      name.focus();
      throw new Error("Give the link a name first.");
    }
    const working = progress("Finding the script in the recording");
    fill(result, working.element);
    try {
      const job = await runJob(
        "POST soundchecks/{name}",
        { name: name.value, form: { audio, ...reading.values() } },
        working.watch,
      );
      fill(
        result,
        notice("good", h("strong", `Learned ${job.result.name}. `), forecast(job.result)),
        job.coded_notes.map((note) => notice("warn", sentence({ ...note, error: note.text }))),
      );
      name.value = "";
      await showLinks();
    } catch (error) {
      fill(result, notice("bad", explain(error)));
    }
  }

  const length = h(
    "select",
    [2, 6, 15, 30].map((value) => h("option", { value: `${value}`, selected: value === 6 }, `${value} minutes`)),
  );
  const script = async () =>
    save(await request("POST soundcheck-script", { json: { minutes: Number(length.value) } }), "sound-check.wav");
  const element = h(
    "div.card.flush",
    { hidden: true },
    h(
      "div.stack.padded",
      h("h2", { tabIndex: -1 }, "Sound check"),
      h(
        "p.muted",
        "A radio, a telephone or a mask changes voices. Play one file through yours, and Stentor learns how.",
      ),
      h(
        "ol.grid.three.guide",
        h(
          "li.stack.close",
          numbered(1, "Get the script"),
          h("small", "A few minutes of the enrolled people's voices. Keep it as private as the store."),
          field("At most", length),
          button("", [icon("download"), "Download the script"], script),
        ),
        h(
          "li.stack.close",
          numbered(2, "Play it over the link"),
          h(
            "small",
            "Play all of it into the radio, at a speaking level. Record what comes out at the far end, " +
              "the way that real traffic is recorded.",
          ),
        ),
        h(
          "li.stack.close",
          numbered(3, "Add the recording"),
          field("The link's name", name),
          dropZone("Add the far end's recording", "", learn),
          reading.element,
        ),
      ),
      result,
    ),
    list,
  );
  const refresh = async (anybody = false) => {
    await showLinks();
    element.hidden = !anybody && list.hidden;
  };
  const reveal = () => {
    element.querySelector("h2")?.focus();
    element.scrollIntoView();
  };
  return { element, refresh, reveal };
}

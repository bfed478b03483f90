// Live: the turns of the microphone and of every connected stream, as they end.
import { ask, request, socket } from "../api.js";
import { button, empty, fill, h, heading, icon, notice, toast } from "../dom.js";
import { levelMeter, openMicrophone } from "../microphone.js";
import { askName, avatar, effortChip, reportEnrolment, who } from "../parts.js";
import { fetched, playButton } from "../player.js";
import { capital, count, seconds, verdict, voiceName, whole } from "../words.js";

const RETRY_MS = 2000;
const HOLD_MS = 1500;
const MAX_UNSENT_BYTES = 2 ** 21;

/** @param {Schema<"Review">} review */
function turnRow({ id, heard, turn, evidence, confirmed }) {
  const time = new Date(heard).toLocaleTimeString([], { hourCycle: "h23" });
  /** @param {string} speaker */
  const enrol = async (speaker) => reportEnrolment(await ask("POST review/{id}/confirm", { id, json: { speaker } }));
  const correct = () =>
    askName({
      title: "Who was this?",
      text: "The turn is enrolled under this name, so be sure of it. A new name makes a new person.",
      action: "Enrol",
      work: enrol,
    });
  const { speaker } = turn;
  const actions = confirmed
    ? h("span.confirmed", icon("check"), h("span", "Enrolled as ", h("b", confirmed)))
    : [
        speaker && button("small", "Confirm", () => enrol(speaker), { title: `Enrol as ${speaker}` }),
        button("small", speaker ? "Correct" : "Name", correct),
      ];
  return h(
    `li.turn.${turn.effort}`,
    avatar(speaker),
    who(
      h("strong", voiceName(turn), !speaker && h("span.muted", ` on ${turn.file}`)),
      [verdict(turn), evidence && capital(evidence)].filter(Boolean).join(" · "),
    ),
    h(
      "div.facts",
      effortChip(turn.effort),
      h("div.when", h("span", turn.file), h("small", `${time} · ${seconds(turn.end - turn.start)}`)),
    ),
    playButton(`Play ${voiceName(turn)}, ${time}`, () => fetched(request("GET review/{id}/audio", { id }))),
    h("div.actions", actions),
  );
}

function microphoneControl() {
  const meter = levelMeter();
  let microphone = /** @type {Microphone | null} */ (null);
  let stream = /** @type {WebSocket | null} */ (null);
  const show = () => {
    fill(toggle, icon(microphone ? "stop" : "enrol"), microphone ? "Stop listening" : "Listen to the microphone");
    toggle.className = microphone ? "danger" : "primary";
    meter.element.hidden = !microphone;
    document.body.classList.toggle("listening", Boolean(microphone));
  };
  const stop = () => {
    microphone?.close();
    stream?.close();
    microphone = stream = null;
    show();
  };
  /** @param {string} message */
  const fail = (message) => {
    stop();
    toast(whole(message), "bad");
  };
  /** @param {Samples} block */
  const take = (block) => {
    meter.show(block);
    if (stream && stream.bufferedAmount > MAX_UNSENT_BYTES) fail("The connection is too slow for the microphone.");
    else if (stream?.readyState === WebSocket.OPEN) stream.send(block);
  };
  const toggle = button("primary", "", async () => {
    if (microphone) return stop();
    microphone = await openMicrophone(take, () => fail("The microphone was unplugged."));
    stream = socket(`listen?rate=${microphone.rate}&name=Microphone`);
    stream.onclose = ({ target, reason }) =>
      stream === target && fail(reason || "The microphone's connection was closed.");
    show();
  });
  show();
  return [meter.element, toggle];
}

function open() {
  const [list, status, advice] = [h("ol.rows", { ariaLabel: "Turns" }), h("span.status"), h("div")];
  const only = h("select", { ariaLabel: "Stream", onchange: render });
  const pause = button("small", "Pause", () => {
    paused = !paused;
    pause.textContent = paused ? "Resume" : "Pause";
    render();
  });
  const nothing = empty(
    "live",
    "No turns yet",
    h("p", "Turn on the microphone and speak, or connect a stream. Each turn appears here as it ends."),
    h("p", "Programs send audio to ", h("code", "/v1/listen?rate=16000&name=…")),
  );
  const reviews = /** @type {Map<string, Schema<"Review">>} */ (new Map());
  const rows = /** @type {Map<string, Element>} */ (new Map());
  let shown = /** @type {Schema<"Review">[]} */ ([]);
  let streams = /** @type {string[] | null} */ (null);
  let [paused, holding] = [false, 0];
  // Rows stay put while the pointer is on its way to a button, or it could enrol the wrong turn.
  list.onpointermove = () => {
    clearTimeout(holding);
    holding = setTimeout(() => {
      holding = 0;
      render();
    }, HOLD_MS);
  };

  function render() {
    status.className = `status ${streams ? (streams.length ? "on" : "") : "lost"}`;
    status.textContent = streams ? count(streams.length, "stream") : "Connecting…";
    const heard = shown.map(({ turn }) => turn.file);
    const names = [...new Set([only.value, ...(streams ?? []), ...heard])].filter(Boolean).sort();
    if (names.join() !== only.dataset.names) {
      const chosen = only.value;
      fill(
        only,
        ["", ...names].map((value) => h("option", { value, selected: value === chosen }, value || "All streams")),
      );
      only.dataset.names = names.join();
    }
    if (paused || holding) return;
    const wanted = shown.filter((_, i) => [heard[i], ""].includes(only.value));
    for (const [id, row] of rows) {
      if (wanted.some((review) => review.id === id)) continue;
      row.remove();
      rows.delete(id);
    }
    // A row that stays is never rebuilt, so its buttons keep the keyboard's focus.
    let next = /** @type {Element | null} */ (null);
    for (const review of wanted.toReversed()) {
      next = rows.get(review.id) ?? list.insertBefore(turnRow(review), next);
      rows.set(review.id, next);
    }
    nothing.hidden = rows.size > 0;
  }

  /** @param {MessageEvent<string>} message */
  function receive({ data }) {
    /** @type {Schema<"Board">} */
    const board = JSON.parse(data);
    for (const review of board.changed) {
      const [before, row] = [reviews.get(review.id), rows.get(review.id)];
      reviews.set(review.id, review);
      if (row && before?.confirmed !== review.confirmed) {
        const focused = row.contains(document.activeElement);
        fill(row, [...turnRow(review).children]);
        if (focused) row.querySelector("button")?.focus();
      }
    }
    for (const id of reviews.keys()) if (!board.shown.includes(id)) reviews.delete(id);
    [shown, streams] = [board.shown.flatMap((id) => reviews.get(id) ?? []), board.streams];
    render();
  }

  function connect() {
    Object.assign(socket("board"), { onmessage: receive, onclose: reconnect });
  }

  function reconnect() {
    streams = null;
    render();
    // A socket does not say why it failed, but a request does, and signs out if it is the token.
    setTimeout(() => ask("GET about").then(connect, reconnect), RETRY_MS);
  }

  async function enter() {
    const nobody = !(await ask("GET speakers")).length;
    fill(
      advice,
      nobody &&
        notice(
          "info",
          "Nobody is enrolled yet, so voices are only told apart. ",
          h("a", { href: "#enrol" }, "Enrol somebody"),
          ".",
        ),
    );
  }

  connect();
  render();
  const element = h(
    "section",
    heading("Live", "Who is speaking, on every stream. Confirm a turn to enrol it.", microphoneControl()),
    advice,
    h("div.card.flush", h("div.bar", status, only, pause), list, nothing),
    h("p.footnote", "“100 to 1 for Ana” means that the voice fits Ana 100 times better than someone else."),
  );
  return { element, enter };
}

export default { title: "Live", open };

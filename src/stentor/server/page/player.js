// Playing one sound at a time.
import { button, fill, icon } from "./dom.js";

export const RATE = 16000; // of what the service decodes
/** @type {AudioContext | undefined} */
let context;
/** @type {{ source: AudioBufferSourceNode, ended: Work } | null} */
let playing = null;

export function stop() {
  playing?.source.stop();
  playing?.ended();
  playing = null;
}

/** @param {Sound} sound @param {Work} ended */
function play({ buffer, moved }, ended) {
  stop();
  const context = audioContext();
  const source = new AudioBufferSourceNode(context, { buffer });
  const [own, started] = [{ source, ended }, context.currentTime];
  source.onended = () => playing === own && stop();
  source.connect(context.destination);
  source.start();
  playing = own;
  const follow = () => {
    if (playing !== own || !moved) return;
    moved(context.currentTime - started);
    requestAnimationFrame(follow);
  };
  follow();
}

/** @param {string} label @param {() => Sound | Promise<Sound>} sound */
export function playButton(label, sound) {
  /** @param {boolean} on */
  const show = (on) => {
    element.ariaPressed = String(on);
    fill(element, icon(on ? "stop" : "play"));
  };
  const element = button(
    "round",
    "",
    async () => {
      if (element.ariaPressed === "true") return stop();
      const given = await sound();
      const ended = () => {
        show(false);
        given.ended?.();
      };
      play(given, ended);
      show(true);
    },
    { ariaLabel: label, title: label },
  );
  show(false);
  return element;
}

/** @param {Promise<Response>} response */
export const fetched = async (response) => ({
  buffer: await audioContext().decodeAudioData(await (await response).arrayBuffer()),
});

// Some stretches of 16-bit samples, joined, at a level that is easy to hear.
/** @param {Samples[]} parts */
export function joined(parts) {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const buffer = new AudioBuffer({ length: Math.max(length, 1), sampleRate: RATE });
  const samples = buffer.getChannelData(0);
  let at = 0;
  for (const part of parts) {
    samples.set(part, at);
    at += part.length;
  }
  const gain = 0.8 / samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 300);
  for (let i = 0; i < samples.length; i++) samples[i] *= gain;
  return buffer;
}

const audioContext = () => (context ??= new AudioContext());

// Playing one sound at a time.
import { bytes } from "./api.js";
import { button, fill, icon } from "./dom.js";

export const RATE = 16000; // of what the service decodes
let context = null;
let playing = null;

export function stop() {
  playing?.source.stop();
  playing?.ended();
  playing = null;
}

/** Play a buffer. `ended` is called once, and `moved` with the seconds played at each frame. */
export function play(buffer, ended, moved) {
  stop();
  const source = new AudioBufferSourceNode(audioContext(), { buffer });
  const [own, started] = [{ source, ended }, context.currentTime];
  source.onended = () => playing === own && stop();
  source.connect(context.destination);
  source.start();
  playing = own;
  const follow = () => {
    if (playing !== own) return;
    moved(context.currentTime - started);
    requestAnimationFrame(follow);
  };
  if (moved) follow();
}

/** `sound` gives a buffer, or one with callbacks: `{ buffer, moved, ended }`. */
export function playButton(label, sound) {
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
      play(given.buffer ?? given, ended, given.moved);
      show(true);
    },
    { ariaLabel: label, title: label },
  );
  show(false);
  return element;
}

export const fetched = async (path) => audioContext().decodeAudioData(await bytes(path));

/** Some stretches of 16-bit samples, joined, at a level that is easy to hear. */
export function joined(parts) {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const buffer = new AudioBuffer({ length: Math.max(length, 1), sampleRate: RATE });
  const samples = buffer.getChannelData(0);
  parts.reduce((at, part) => (samples.set(part, at), at + part.length), 0);
  const gain = 0.8 / samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 300);
  for (let i = 0; i < samples.length; i++) samples[i] *= gain;
  return buffer;
}

const audioContext = () => (context ??= new AudioContext());

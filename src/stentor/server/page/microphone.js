// The microphone as it is, and its level.
import { h } from "./dom.js";

// Gain control would hide a shout, and noise suppression changes the voice.
const UNPROCESSED = { autoGainControl: false, noiseSuppression: false, echoCancellation: false, channelCount: 1 };
const FULL_SCALE = 32700;
const FLOOR_DB = -60;
/** @type {Record<string, string>} */
const CAUSES = {
  NotAllowedError: "The browser was not allowed to use the microphone. Allow it beside the address bar.",
  NotFoundError: "No microphone was found.",
  NotReadableError: "Another program is using the microphone.",
};

// Give each block of samples to `take`. `lost` is called if the microphone is unplugged.
/** @param {(block: Samples) => void} take @param {Work} lost */
export async function openMicrophone(take, lost) {
  if (!navigator.mediaDevices) throw new Error("A browser gives its microphone only to https or to localhost.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED }).catch((error) => {
    throw new Error(CAUSES[error.name] ?? error.message);
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("page/capture.js");
  const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0 });
  capture.port.onmessage = ({ data }) => take(data);
  context.createMediaStreamSource(stream).connect(capture);
  stream.getTracks()[0].onended = lost;
  const close = () => {
    capture.port.onmessage = null;
    for (const track of stream.getTracks()) track.stop();
    context.close();
  };
  return { rate: context.sampleRate, close };
}

/** @param {Samples} block */
export const clippedSamples = (block) => block.reduce((sum, sample) => sum + Number(Math.abs(sample) >= FULL_SCALE), 0);

export function levelMeter() {
  const range = { ariaValueMin: `${FLOOR_DB}`, ariaValueMax: "0" };
  const element = h("div.meter", { role: "meter", ariaLabel: "Microphone level, dB", ...range });
  let level = FLOOR_DB;
  /** @param {Samples} [block] */
  const show = (block) => {
    const peak = block?.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1);
    level = peak ? Math.max(20 * Math.log10(peak / 32768), level - 2, FLOOR_DB) : FLOOR_DB;
    element.ariaValueNow = `${Math.round(level)}`;
    element.style.setProperty("--level", `${100 * (1 - level / FLOOR_DB)}%`);
  };
  show();
  return { element, show };
}

/** PCM, mono, 16 bits. @param {Samples[]} blocks @param {number} rate @param {string} name */
export function wavFile(blocks, rate, name) {
  const size = 2 * blocks.reduce((sum, block) => sum + block.length, 0);
  const [words, halves] = [Uint32Array, Uint16Array];
  const format = [words.of(16), halves.of(1, 1), words.of(rate, 2 * rate), halves.of(2, 16)];
  const header = ["RIFF", words.of(36 + size), "WAVEfmt ", ...format, "data", words.of(size)];
  return new File([...header, ...blocks], name);
}

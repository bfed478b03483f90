// Numbers and the library's messages, in words for the page.
const KEYWORDS = {
  ", enrolled with `effort=` shouted": "",
  " (if it is one person, say so with `one_talker=`)": "",
  "`stentor scan` tells": "the Recordings view tells",
  "`stentor speakers merge`": "Merge",
  "`stentor soundcheck script` writes one": "download one first",
  "`stentor enroll` makes one": "enrol somebody first",
  "replace it with `force=`": "erase the old one first",
  "; `stentor speakers list` shows who is": "",
  " with `channel=`": " under “How to read the file”",
  " with `track=`": " under “How to read the file”",
};

/** The library writes for a terminal: in lower case, and naming its options. */
export function sentence(message) {
  for (const [from, to] of Object.entries(KEYWORDS)) message = message.replaceAll(from, to);
  message = message.replace(/`([a-z_]+)=`/g, (_, name) => `the ${name.replaceAll("_", " ")}`);
  return /[.?!”]$/.test(message) ? message : `${message}.`;
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const seconds = (number) => `${number.toFixed(1)} s`;
export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function clock(time, decimals = 1) {
  time = Number(time.toFixed(decimals));
  const two = (number, places = 0) => number.toFixed(places).padStart(places ? 3 + places : 2, "0");
  const [hours, minutes] = [Math.floor(time / 3600), Math.floor(time / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(time % 60, decimals)}`;
}

export const voiceName = (turn) => turn.speaker ?? capital(turn.voice.replace("-", " "));

/** What an unnamed turn is, beside its label. */
export function verdict(turn) {
  if (turn.speaker) return "";
  return { "no-match": "Nobody known", inconclusive: "Cannot tell" }[turn.decision];
}

// The page's wording: failures and notes by their code, and numbers.
const READING = "under “How to read the file”";

/** @param {Said} said */
const asSent = ({ cause }) => cause;
/** @param {Said} said */
const ofFile = ({ it, file, cause }) => (file ? `Stentor could not use ${it}: ${cause}` : cause);

/** @type {Wording} */
const WORDING = {
  "not-audio": ({ it }) => `${it} is not audio, or is too damaged to read`,
  "no-header": ({ it }) => `${it} has no header. Give its raw rate and raw encoding ${READING}`,
  "many-tracks": ({ it, tracks }) => `${it} has ${tracks} sound tracks. Choose one ${READING}`,
  "different-talkers": ({ it, option }) =>
    `${it} has different talkers on its ${option}s. Choose a ${option} ${READING}`,
  "no-speech": ({ it }) => `No speech was found in ${it}`,
  "too-short": ({ it, needed_seconds }) => `${it} has less than the ${needed_seconds} s of speech that is needed`,
  "two-talkers": ({ it }) => `Two people seem to take turns in ${it}. The Recordings view tells who speaks when`,
  "same-audio": ({ it, known }) => `${it} holds the same audio as the known “${known}”, so it proves nothing`,
  "nobody-enrolled": () => "Nobody is enrolled yet. Add somebody in the Enrol view",
  "not-enrolled": ({ name }) => `Nobody is enrolled as ${name}. The People view shows who is`,
  "name-taken": ({ name }) => `The name ${name} is taken. Choose another, or use Merge if they are one person`,
  "enrolled-as-other": ({ it, name, holder }) =>
    `${it} is already enrolled as ${holder}. If it is ${name}, use Move in the People view`,
  "no-such-recording": () => "That recording is no longer enrolled",
  "no-script": () => "There is no script yet. Press “Download the script”, and play it first",
  "not-the-script": ({ it }) => `None of the script can be heard in ${it}`,
  "no-such-link": ({ name }) => `There is no link called ${name}`,
  "link-exists": ({ name }) => `There is already a link called ${name}. Choose another name, or use Erase on that link`,
  "reserved-name": ({ name }) => `A link cannot be called “${name}”. Choose another name`,
  "link-not-detected": ({ name }) =>
    `Stentor may not recognise ${name} by its sound. If you added the script itself, ` +
    "use Erase on the link, and add the far end's recording",
  "model-not-installed": ({ model }) => `The model ${model} is not installed. Run “stentor models install ${model}”`,
  "other-model": ({ model }) => `The store was made with another model, ${model}. Run “stentor migrate” to convert it`,
  "no-segmentation": () => "Overlap is missed without a second model. Run “stentor models install segmentation”",
  unauthorized: () => "That token is not the right one",
  forbidden: () => "Stentor does not answer at this address. Open the one that it printed",
  busy: () => "Stentor is busy. Try again shortly",
  "bad-audio": ofFile,
  "bad-option": ofFile,
  "bad-request": ofFile,
  "too-large": ofFile,
  stalled: ofFile,
  failed: ofFile,
  "bad-list": asSent,
  "bad-model": asSent,
  "bad-output": asSent,
  "store-failed": asSent,
  "unsuitable-corpus": asSent,
  "not-found": asSent,
  "not-ready": asSent,
  "needs-shouts": asSent,
  note: asSent,
};

/** A failure or a note, in whole sentences. @param {Failure} failure */
export function sentence({ error, code, fields, file }) {
  const name = String(fields.file ?? file ?? "");
  const it = name ? `the recording “${name}”` : "the recording";
  // The service's sentence may begin with the file that its fields name.
  const cause = error.startsWith(`${fields.file}: `) ? error.slice(name.length + 2) : error;
  // A page that was left open can meet the codes of a newer service.
  return whole((WORDING[code] ?? ofFile)({ ...fields, it, cause, file: name }));
}

/** A failure that the service gave a code. */
export class Refused extends Error {
  /** @param {Failure} failure */
  constructor(failure) {
    super(sentence(failure));
    this.failure = failure;
  }
}

/** Whatever was thrown, in whole sentences. @param {unknown} error */
export const explain = (error) => whole(error instanceof Error ? error.message : String(error));
/** @param {string} text */
export const whole = (text) => capital(/[.?!]$/.test(text) ? text : `${text}.`);
/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** @param {number} number */
export const seconds = (number) => `${number.toFixed(1)} s`;
/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} time */
export function clock(time, decimals = 1) {
  time = Number(time.toFixed(decimals));
  const rest = (time % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  const [hours, minutes] = [Math.floor(time / 3600), Math.floor(time / 60) % 60];
  return `${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${rest}`;
}

/** @param {Turn} turn */
export const voiceName = (turn) => turn.speaker ?? capital(turn.voice.replace("-", " "));

/** What an unnamed turn is, beside its label. @param {Turn} turn */
export const verdict = (turn) =>
  ({ match: "", "no-match": "Nobody known", inconclusive: "Cannot tell" })[turn.decision];

/** @param {Schema<"Enrolment">} enrolment */
export const lookAlike = ({ speaker, sounds_like }) =>
  `This voice also matches ${sounds_like}. If that is ${speaker}, use Merge in the People view.`;

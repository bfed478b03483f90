import assert from "node:assert/strict";
import { test } from "node:test";
import openapi from "../../build/openapi.json" with { type: "json" };
import { clock, count, explain, Refused, sentence, verdict, voiceName } from "../../src/stentor/server/page/words.js";

const CODES = openapi.components.schemas.Failure.properties.code.enum;
// The fields of each code, as docs/errors.md lists them.
const FIELDS = {
  "many-tracks": { tracks: 9 },
  "different-talkers": { option: "track" },
  "too-short": { speech_seconds: 0.2, needed_seconds: 0.5 },
  "same-audio": { known: "known.wav" },
  "not-enrolled": { name: "ana" },
  "name-taken": { name: "ana" },
  "enrolled-as-other": { name: "ana", holder: "ben" },
  "no-such-recording": { id: 3 },
  "no-such-link": { name: "radio" },
  "link-exists": { name: "radio" },
  "reserved-name": { name: "none" },
  "link-not-detected": { name: "radio" },
  "model-not-installed": { model: "campplus" },
  "other-model": { model: "campplus" },
};
const OF_A_FILE =
  /^(not-audio|no-header|many-tracks|different-talkers|no-speech|too-short|two-talkers|same-audio|bad-audio|enrolled-as-other|not-the-script|bad-option|too-large)$/;
const NEED_A_COMMAND = ["model-not-installed", "other-model", "no-segmentation"];

for (const code of CODES) {
  test(`${code} is worded in whole sentences`, () => {
    for (const file of ["call.wav", null]) {
      const said = sentence({ error: "the cause", code, fields: FIELDS[code] ?? {}, file });
      assert.match(said, /^[A-Z].*[^.]\.$/);
      assert.doesNotMatch(said, /undefined|null|“”|[`_=]/);
      assert.equal(said.includes("“stentor "), NEED_A_COMMAND.includes(code));
      if (file && OF_A_FILE.test(code)) assert.match(said, /“call\.wav”/);
    }
  });
}

test("a narrow code does not depend on the service's sentence", () => {
  const failure = { error: "choose one with `track=`", code: "many-tracks", fields: { tracks: 9 } };
  assert.equal(sentence(failure), "The recording has 9 sound tracks. Choose one under “How to read the file”.");
});

test("a broad or unknown code keeps the service's sentence, and names the file once", () => {
  const said = "Stentor could not use the recording “a.wav”: it is empty.";
  for (const code of ["bad-audio", "of-a-later-version"]) {
    assert.equal(sentence({ error: "it is empty", code, fields: {}, file: "a.wav" }), said);
    assert.equal(sentence({ error: "a.wav: it is empty", code, fields: { file: "a.wav" } }), said);
  }
});

test("a failure of the store does not blame the file", () => {
  const failure = { error: "the store is locked", code: "store-failed", fields: {}, file: "a.wav" };
  assert.equal(sentence(failure), "The store is locked.");
});

test("whatever is thrown becomes a sentence", () => {
  assert.equal(explain(new Refused({ error: "", code: "busy", fields: {} })), "Stentor is busy. Try again shortly.");
  assert.equal(explain(new Error("Is it still running?")), "Is it still running?");
  assert.equal(explain("no device"), "No device.");
});

test("a clock carries what rounding adds", () => {
  assert.deepEqual(
    [0, 5.25, 59.96, 3599.99, 3725].map((time) => clock(time)),
    ["0:00.0", "0:05.3", "1:00.0", "1:00:00.0", "1:02:05.0"],
  );
  assert.equal(clock(65.4, 0), "1:05");
});

test("only one of a thing is singular", () => {
  assert.deepEqual(
    [0, 1, 1200].map((n) => count(n, "turn")),
    ["0 turns", "1 turn", "1,200 turns"],
  );
});

test("a turn has its speaker's name, or a label and a verdict", () => {
  const said = (turn) => [voiceName(turn), verdict(turn)];
  assert.deepEqual(said({ speaker: "ana", voice: "ana", decision: "match" }), ["ana", ""]);
  assert.deepEqual(said({ speaker: null, voice: "voice-2", decision: "no-match" }), ["Voice 2", "Nobody known"]);
});

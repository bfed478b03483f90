import assert from "node:assert/strict";
import { test } from "node:test";
import { clippedSamples, wavFile } from "../../src/stentor/server/page/microphone.js";
import { rangesIn } from "../../src/stentor/server/page/views/compare.js";

test("a take is a WAV file of mono 16-bit PCM", async () => {
  const file = wavFile([Int16Array.of(1, -2), Int16Array.of(3)], 48000, "calm.wav");
  const bytes = Buffer.from(await file.arrayBuffer());
  assert.deepEqual(
    [0, 8, 12, 36].map((at) => bytes.toString("ascii", at, at + 4)),
    ["RIFF", "WAVE", "fmt ", "data"],
  );
  assert.deepEqual(
    [4, 16, 24, 28, 40].map((at) => bytes.readUInt32LE(at)),
    [42, 16, 48000, 96000, 6],
  );
  assert.deepEqual(
    [20, 22, 32, 34, 44, 46, 48].map((at) => bytes.readInt16LE(at)),
    [1, 1, 2, 16, 1, -2, 3],
  );
});

test("samples at either end of the scale count as clipped", () => {
  assert.equal(clippedSamples(Int16Array.of(0, 32000, 32767, -32768)), 2);
});

test("ranges end with the recording, and those that cannot be drawn are left out", () => {
  const drawn = rangesIn("1-2.5, 0:10–0:25, soon, 9-3, 1.2.3-4, 1:00-, 1:10-9:00, 5:00-6:00", 90);
  assert.deepEqual(
    drawn.map(({ start, end }) => [start, end]),
    [
      [1, 2.5],
      [10, 25],
      [60, 90],
      [70, 90],
    ],
  );
});

// The audio thread's half of the microphone: it posts 16-bit samples, twenty blocks a second.
registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    block = new Int16Array(Math.round(sampleRate / 20));
    filled = 0;

    /** @param {Float32Array[][]} inputs */
    process([[samples]]) {
      for (const sample of samples ?? []) {
        this.block[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
        if (this.filled === this.block.length) {
          this.port.postMessage(this.block);
          this.filled = 0;
        }
      }
      return true;
    }
  },
);

import { closeSync, openSync, readSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const LOOK_EVERY_MS = 5;
const STILL_FOR_MS = 2500;
const PIXEL_BYTES = 4;

/** On the screen: a part of the chat list, wherever the window manager puts the window's corner. */
const [LEFT, RIGHT, TOP, BOTTOM] = [150, 270, 340, 460];

/** Reads that part from the file in which Xvfb keeps its screen, in X window dump format. */
function look(file: number): Buffer {
  const header = Buffer.alloc(100);
  readSync(file, header, 0, header.length, 0);
  const lineBytes = header.readUInt32BE(48);
  const start = header.readUInt32BE(0) + 12 * header.readUInt32BE(76);
  const width = (RIGHT - LEFT) * PIXEL_BYTES;
  const pixels = Buffer.alloc(width * (BOTTOM - TOP));
  for (let y = TOP; y < BOTTOM; y++) {
    readSync(file, pixels, (y - TOP) * width, width, start + y * lineBytes + LEFT * PIXEL_BYTES);
  }
  return pixels;
}

function colours(pixels: Buffer): Set<number> {
  const offsets = Array.from({ length: pixels.length / PIXEL_BYTES }, (_, n) => n * PIXEL_BYTES);
  return new Set(offsets.map((offset) => pixels.readUIntLE(offset, 3)));
}

export const showsText = (pixels: Buffer) => colours(pixels).size > 20;
export const showsTeal = (pixels: Buffer) => colours(pixels).has(0x008080);

/** The milliseconds from now until the screen first shows something. Returns once it has come to rest. */
export async function timeUntil(screenFile: string, shows: (pixels: Buffer) => boolean): Promise<number> {
  const began = performance.now();
  const file = openSync(screenFile, "r");
  try {
    for (let last: Buffer | undefined; performance.now() - began < 60_000; await sleep(LOOK_EVERY_MS)) {
      const [pixels, at] = [look(file), performance.now()];
      if (!last?.equals(pixels) && shows(pixels)) return await sleep(STILL_FOR_MS, at - began);
      last = pixels;
    }
    throw new Error("It never appeared on the screen");
  } finally {
    closeSync(file);
  }
}

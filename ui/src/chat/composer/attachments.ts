import { randomId } from "../../lib/id";
import { createStore, useStore } from "../../lib/store";

export const PICTURE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MOST_MEGABYTES = 5;
const MOST_PICTURES = 8;

export type Attached = { id: string; name: string; mimeType: string; url: string };

const NONE: readonly Attached[] = [];
// Too large for the webview's storage, so unlike a draft's text they last only until the window closes.
const attached = createStore<ReadonlyMap<string, readonly Attached[]>>(new Map());

export const readAttached = (key: string) => attached.get().get(key) ?? NONE;
export const useAttached = (key: string) => useStore(attached).get(key) ?? NONE;

function write(key: string, pictures: readonly Attached[]) {
  attached.set(new Map(attached.get()).set(key, pictures));
}

export function detach(key: string, gone: readonly Attached[]) {
  write(
    key,
    readAttached(key).filter((picture) => !gone.includes(picture)),
  );
}

function dataUrl(file: File): Promise<string | undefined> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(typeof reader.result === "string" ? reader.result : undefined);
    reader.readAsDataURL(file);
  });
}

async function attachOne(key: string, file: File): Promise<string | undefined> {
  if (!PICTURE_TYPES.includes(file.type)) return "Only PNG, JPEG, GIF and WebP pictures can be sent.";
  if (file.size > MOST_MEGABYTES * 1e6) return `A picture may take at most ${MOST_MEGABYTES} MB.`;
  const url = file.size > 0 && (await dataUrl(file));
  if (!url) return "It is empty, or could not be read.";
  if (readAttached(key).length >= MOST_PICTURES) return `A message holds at most ${MOST_PICTURES} pictures.`;
  write(key, [...readAttached(key), { id: randomId(), name: file.name, mimeType: file.type, url }]);
  return undefined;
}

/** Attaches what it can, and returns a line for each file that it refused. */
export async function attach(key: string, files: File[]): Promise<string[]> {
  const refusals = [];
  for (const file of files) {
    const why = await attachOne(key, file);
    if (why) refusals.push(`${file.name} was not attached. ${why}`);
  }
  return refusals;
}

import type { ClipboardEvent } from "react";
import { PICTURE_TYPES } from "./attachments";

async function clipboardPictures(): Promise<File[]> {
  const files = [];
  for (const item of await navigator.clipboard.read()) {
    const type = PICTURE_TYPES.find((type) => item.types.includes(type));
    if (type) files.push(new File([await item.getType(type)], "Pasted picture", { type }));
  }
  return files;
}

/** Passes on the files of a paste, and leaves a paste of text alone. */
export function takePasted(event: ClipboardEvent, onFiles: (files: File[]) => void) {
  const files = Array.from(event.clipboardData.files);
  const text = event.clipboardData.getData("text/plain");
  // A spreadsheet offers its cells both as text and as a picture, and the text is what was meant.
  if (text && !files.some(({ name }) => text.includes(name))) return;
  event.preventDefault();
  // WebKitGTK leaves pictures out of the event, but lets the page read the clipboard during it.
  if (files.length > 0) onFiles(files);
  else clipboardPictures().then(onFiles, () => {});
}

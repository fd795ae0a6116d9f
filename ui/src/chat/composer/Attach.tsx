import { ImagePlus, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { IconButton } from "../../components/Button";
import { type Attached, PICTURE_TYPES } from "./attachments";

type OnFiles = (files: File[]) => void;

export function AttachButton({ onFiles }: { onFiles: OnFiles }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton icon={ImagePlus} label="Attach pictures" onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        hidden
        multiple
        accept={PICTURE_TYPES.join(",")}
        data-testid="attach-input"
        onChange={({ target }) => {
          onFiles(Array.from(target.files ?? []));
          target.value = "";
        }}
      />
    </>
  );
}

type PreviewsProps = { pictures: readonly Attached[]; onRemove: (picture: Attached) => void };

export function Previews({ pictures, onRemove }: PreviewsProps) {
  if (pictures.length === 0) return null;
  return (
    <ul className="previews" aria-label="Attached pictures">
      {pictures.map((picture) => (
        <li key={picture.id} data-testid="attachment">
          <img src={picture.url} alt={picture.name} title={picture.name} />
          <IconButton
            icon={X}
            variant="plain"
            label={`Remove ${picture.name}`}
            onClick={() => onRemove(picture)}
          />
        </li>
      ))}
    </ul>
  );
}

/** Takes files that are dropped anywhere in the window. Returns whether some are over it. */
export function useDrop(onFiles: OnFiles): boolean {
  const [over, setOver] = useState(false);
  const handle = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") onFiles(Array.from(event.dataTransfer.files));
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      window.addEventListener(type, (event) => handle(event), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return over;
}

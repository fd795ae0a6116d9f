import { type MouseEvent, type ReactNode, useState } from "react";
import { asError, shell } from "../api/client";
import { head } from "../lib/format";
import { isOpenable } from "./safety";

export function Link({ url, children }: { url: string; children: ReactNode }) {
  const [failure, setFailure] = useState("");
  if (!isOpenable(url)) {
    return (
      <>
        {children}
        {url && children !== url && <span className="muted"> ({head(url, 200)})</span>}
      </>
    );
  }

  // The window itself must never navigate, whichever button is pressed.
  const open = (event: MouseEvent) => {
    if (event.button > 1) return;
    event.preventDefault();
    shell.openLink(url).catch((error) => setFailure(asError(error).message));
  };
  return (
    <>
      <a href={url} title={url} draggable={false} onClick={open} onAuxClick={open}>
        {children || url}
      </a>
      {failure && <span role="alert"> ({failure})</span>}
    </>
  );
}

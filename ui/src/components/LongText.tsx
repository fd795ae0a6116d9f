import type { ReactNode } from "react";
import { count, head } from "../lib/format";
import { useOpenWhen } from "../lib/hooks";
import { Button } from "./Button";

// Laying out megabytes at once would freeze the window.
const REVEAL_STEP = 200_000;

type Props = { text: string; limit: number; startOpen?: boolean; children: (shown: string) => ReactNode };

/** Shows the first `limit` characters of a text that is much longer, and the rest on request. */
export function LongText({ text, limit, startOpen = false, children }: Props) {
  const [steps, setSteps] = useOpenWhen<number>(startOpen, 1, 0);
  const long = text.length > limit * 1.5;
  const shown = long ? head(text, limit + steps * REVEAL_STEP) : text;
  const hidden = text.length - shown.length;
  return (
    <>
      {children(hidden > 0 ? `${shown}…` : shown)}
      {long && (
        <Button
          variant="quiet"
          className="reveal"
          aria-expanded={hidden === 0}
          onClick={() => setSteps(hidden > 0 ? steps + 1 : 0)}
        >
          {hidden > 0 ? `Show more (${count(hidden)} characters)` : "Show less"}
        </Button>
      )}
    </>
  );
}

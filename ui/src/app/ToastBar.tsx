import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import { Button, IconButton } from "../components/Button";
import { Spinner } from "../components/Loaded";
import { useStore } from "../lib/store";
import { tooltip, useAction } from "./actions";
import { toast, undoLast } from "./toast";

const NEWS_MS = 5000;
const UNDO_MS = 30_000;

/** A failure stays until it is closed, and anything else while it is pointed at. */
export function ToastBar() {
  const shown = useStore(toast);
  const box = useRef<HTMLDivElement>(null);
  useAction("undo", undoLast);
  useEffect(() => {
    if (!shown || shown.failed || shown.busy) return;
    const expire = () => box.current?.matches(":hover, :focus-within") || toast.set(null);
    const timer = setInterval(expire, shown.undo ? UNDO_MS : NEWS_MS);
    return () => clearInterval(timer);
  }, [shown]);

  return (
    <div role="status">
      {shown && (
        <div ref={box} className="toast" data-testid="toast" data-failed={shown.failed}>
          {shown.busy && <Spinner />}
          <span className="notice-text selectable">{shown.text}</span>
          <span className="with-icon">
            {shown.undo && (
              <Button variant="quiet" data-testid="undo" title={tooltip("undo")} onClick={undoLast}>
                Undo
              </Button>
            )}
            {!shown.busy && <IconButton icon={X} label="Dismiss" onClick={() => toast.set(null)} />}
          </span>
        </div>
      )}
    </div>
  );
}

import { PinOff } from "lucide-react";
import { call } from "../api/client";
import type { ContextPreview } from "../api/generated";
import { perform } from "../app/toast";
import { IconButton } from "../components/Button";
import { count } from "../lib/format";
import { forbids } from "../web/access";
import { briefLabel, goToMessage } from "./messages";
import { Part } from "./Part";

export function setPinned(sessionKey: string, messageId: string, pinned: boolean) {
  return perform(async () => {
    await call("context.pin", { sessionKey, messageId, pinned });
    return {
      text: pinned ? "Pinned. It stays through every compaction." : "Unpinned the message.",
      undo: () => call("context.pin", { sessionKey, messageId, pinned: !pinned }),
    };
  });
}

export function Pins({ preview: { sessionKey, pins } }: { preview: ContextPreview }) {
  return (
    <Part title="Pinned">
      {pins.length === 0 && (
        <p className="hint">Pin a message from its menu, and no compaction takes it out.</p>
      )}
      {pins.map((pin) => (
        <div key={pin.messageId} className="with-icon" data-testid="pin">
          <button
            type="button"
            className="line-link grow"
            onClick={() => goToMessage(sessionKey, pin.messageId)}
          >
            <span className="truncate grow">{briefLabel(pin)}</span>
            <span className="hint">{count(pin.tokens)}</span>
          </button>
          {!forbids("context.pin") && (
            <IconButton
              icon={PinOff}
              label={`Unpin ${pin.headline}`}
              onClick={() => setPinned(sessionKey, pin.messageId, false)}
            />
          )}
        </div>
      ))}
    </Part>
  );
}

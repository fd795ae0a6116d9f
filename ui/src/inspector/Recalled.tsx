import { useQuery } from "@tanstack/react-query";
import type { ContextPreview, RecalledTurn } from "../api/generated";
import { showSettings } from "../app/navigation";
import { present } from "../app/overlay";
import { roleName } from "../chat/transcript/content";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Loaded } from "../components/Loaded";
import { LongText } from "../components/LongText";
import { count, plural } from "../lib/format";
import { fullTime } from "../lib/time";
import { forbids } from "../web/access";
import { goToMessage } from "./messages";
import { Part } from "./Part";
import { recalledQuery } from "./queries";

export function showRecalled(sessionKey: string, messageId: string) {
  present((close) => <RecalledDialog sessionKey={sessionKey} messageId={messageId} onClose={close} />);
}

export function Recalled({ preview: { sessionKey, engine } }: { preview: ContextPreview }) {
  const recalled = useQuery(recalledQuery(sessionKey));
  const on = engine === "recall";
  const none = on && (
    <p className="hint">Nothing yet. Compacted messages come back when a new one matches them.</p>
  );
  return (
    <Part title="Recalled">
      {!on && (
        <>
          <p className="hint">Recall is off, so the model knows compacted messages only from the summary.</p>
          {!forbids("settings.set") && (
            <Button onClick={() => showSettings("recall")}>Choose the engine</Button>
          )}
        </>
      )}
      <Loaded result={recalled} empty={(turns) => turns.length === 0 && none}>
        {(turns) =>
          turns.map(({ messageId, headline, quotes }) => (
            <button
              key={messageId}
              type="button"
              className="line-link"
              data-testid="recalled-turn"
              onClick={() => showRecalled(sessionKey, messageId)}
            >
              <span className="truncate grow">{headline}</span>
              <span className="hint">{plural(quotes.length, "message")}</span>
            </button>
          ))
        }
      </Loaded>
    </Part>
  );
}

type DialogProps = { sessionKey: string; messageId: string; onClose: () => void };

function RecalledDialog({ sessionKey, messageId, onClose }: DialogProps) {
  const recalled = useQuery(recalledQuery(sessionKey, messageId));
  return (
    <Dialog title="What was recalled" wide onClose={onClose}>
      <Loaded result={recalled}>
        {([turn]) =>
          turn?.quotes.length ? (
            <Quotes sessionKey={sessionKey} turn={turn} onLeave={onClose} />
          ) : (
            <p className="muted">Nothing was recalled for this turn.</p>
          )
        }
      </Loaded>
    </Dialog>
  );
}

function Quotes({
  sessionKey,
  turn,
  onLeave,
}: {
  sessionKey: string;
  turn: RecalledTurn;
  onLeave: () => void;
}) {
  return (
    <div className="stack-tight">
      <p className="muted">
        With “{turn.headline}”, the model was shown these earlier messages, in {count(turn.tokens)} tokens.
      </p>
      {turn.quotes.map(({ sessionId, messageId, role, timestamp, text }) => (
        <blockquote key={`${sessionId} ${messageId}`} className="quote" data-testid="quote">
          <button
            type="button"
            className="line-link hint"
            onClick={() => {
              onLeave();
              goToMessage(sessionKey, messageId, sessionId);
            }}
          >
            <span className="grow">
              {roleName(role)} · {fullTime(timestamp)}
            </span>
            Show in the chat
          </button>
          <LongText text={text} limit={300}>
            {(shown) => (
              <p className="selectable" dir="auto">
                {shown}
              </p>
            )}
          </LongText>
        </blockquote>
      ))}
    </div>
  );
}

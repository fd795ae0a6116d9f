import { useQuery } from "@tanstack/react-query";
import { Layers } from "lucide-react";
import type { ContextPreview } from "../api/generated";
import { sessionQuery } from "../api/queries";
import type { OpenChat } from "../app/navigation";
import { useIsDrawn } from "../chat/drawn";
import { Empty, Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { lack } from "../remote/host";
import { Compactions } from "./Compactions";
import { Filling } from "./Filling";
import { OverTime } from "./OverTime";
import { Pins } from "./Pins";
import { contextQuery } from "./queries";
import { Recalled } from "./Recalled";
import "./inspector.css";

/** What the model will be sent next in a chat, and how it came to that. */
export function Inspector({ chat: { key, target } }: { chat: OpenChat }) {
  const described = useQuery(sessionQuery(key));
  const row = described.data;
  const isDrawn = useIsDrawn(key);
  const context = useQuery({ ...contextQuery(key), enabled: isDrawn && (Boolean(row) || described.isError) });
  const elsewhere = target && row && target.sessionId !== row.sessionId;
  return (
    <aside className="inspector" aria-label="Context inspector" data-testid="inspector">
      <header className="screen-header">
        <div className="chat-title">
          <h2>Context</h2>
          <p className="truncate hint">
            {elsewhere ? "Of the current session, not this one" : "What the model is sent next"}
          </p>
        </div>
      </header>
      {lack("context.preview") ? (
        <Empty icon={Layers} title="Not available">
          {lack("context.preview")}
        </Empty>
      ) : row === null ? (
        <Empty icon={Layers} title="No context">
          {target ? "Restore the chat" : "Send a message"} to see what the model is sent.
        </Empty>
      ) : (
        <div className="inspector-body">
          <Loaded result={{ ...context, data: isDrawn ? context.data : undefined }}>
            {(preview) => (
              <>
                <Trouble findings={preview.findings} />
                <Filling preview={preview} />
                <OverTime preview={preview} />
                <Compactions
                  sessionKey={key}
                  canCompact={Boolean(row?.messageCount) && !row?.hasActiveRun && !elsewhere}
                />
                <Pins preview={preview} />
                <Recalled preview={preview} />
              </>
            )}
          </Loaded>
        </div>
      )}
    </aside>
  );
}

function Trouble({ findings }: Pick<ContextPreview, "findings">) {
  if (findings.length === 0) return null;
  return (
    <section className="stack-tight" aria-label="Trouble" data-testid="trouble">
      {findings.map(({ title, remedy }) => (
        <Notice key={title} tone="warning">
          <strong>{title}</strong>
          <p className="muted">{remedy}</p>
        </Notice>
      ))}
    </section>
  );
}

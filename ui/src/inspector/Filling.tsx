import { useState } from "react";
import type { ContextParts, ContextPreview } from "../api/generated";
import { present } from "../app/overlay";
import { Ranking } from "../charts/Ranking";
import { StackedBar } from "../charts/StackedBar";
import { Button } from "../components/Button";
import { Notice } from "../components/Notice";
import { count } from "../lib/format";
import { goToMessage, rankingOf } from "./messages";
import { Part } from "./Part";
import { RequestDialog } from "./RequestDialog";

const FEW = 4;

/** In the order of the request. */
const PARTS: [id: keyof ContextParts, label: string, tone: number][] = [
  ["tools", "Tool definitions", 9],
  ["systemPrompt", "System prompt", 5],
  ["summary", "Summary", 3],
  ["ledger", "Names in use", 8],
  ["pinned", "Pinned messages", 4],
  ["user", "Your messages", 0],
  ["assistant", "Replies", 1],
  ["toolCalls", "Tool calls", 7],
  ["toolResults", "Tool results", 2],
  ["recalled", "Recalled", 6],
];

export function Filling({ preview }: { preview: ContextPreview }) {
  const { sessionKey, parts, estimatedTokens, contextTokens, threshold, largest } = preview;
  const [all, setAll] = useState(false);
  return (
    <>
      <Part title="Window" figure={`~${count(estimatedTokens)} of ${count(contextTokens)} tokens`}>
        <StackedBar
          label="What fills the window, in tokens"
          slices={PARTS.map(([id, label, tone]) => ({ id, label, tone, value: parts[id] }))}
          whole={contextTokens}
          limit={threshold}
          format={count}
        />
        {preview.compactsFirst ? (
          <Notice tone="warning">It is so full that the next message compacts it first.</Notice>
        ) : (
          <p className="hint">Compacts above {count(threshold)} (dotted)</p>
        )}
        <Button
          data-testid="show-request"
          onClick={() => present((close) => <RequestDialog sessionKey={sessionKey} onClose={close} />)}
        >
          Show the exact request
        </Button>
      </Part>
      {largest.length > 0 && (
        <Part title="Largest messages">
          <Ranking
            label="Largest messages, in tokens"
            entries={rankingOf(all ? largest : largest.slice(0, FEW), (id) => goToMessage(sessionKey, id))}
            format={count}
          />
          {largest.length > FEW && (
            <Button variant="quiet" className="reveal" aria-expanded={all} onClick={() => setAll(!all)}>
              {all ? "Show fewer" : "Show more"}
            </Button>
          )}
        </Part>
      )}
    </>
  );
}

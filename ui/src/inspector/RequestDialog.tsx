import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { ContextPreview } from "../api/generated";
import { readDraft } from "../chat/drafts";
import { contentOf } from "../chat/transcript/content";
import { CopyButton } from "../components/CopyButton";
import { Dialog } from "../components/Dialog";
import { Fold } from "../components/Fold";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Pager } from "../components/Pager";
import { count, head, plural } from "../lib/format";
import { CodeBlock } from "../markdown/CodeBlock";
import { contextQuery } from "./queries";

const PAGE = 50;
const FOLD_AT = 4000;

export function RequestDialog({ sessionKey, onClose }: { sessionKey: string; onClose: () => void }) {
  const draft = readDraft(sessionKey).trim() || undefined;
  const context = useQuery(contextQuery(sessionKey, draft));
  return (
    <Dialog title="The next request" wide onClose={onClose}>
      <Loaded result={context}>
        {(preview) => <Request preview={preview} withDraft={draft !== undefined} />}
      </Loaded>
    </Dialog>
  );
}

function Request({ preview, withDraft }: { preview: ContextPreview; withDraft: boolean }) {
  const { systemPrompt, messages, tools, recalled, estimatedTokens } = preview;
  const [offset, setOffset] = useState(0);
  const ending = withDraft
    ? `It ends with your draft${recalled.length > 0 ? `, which recalls ${plural(recalled.length, "message")}` : ""}.`
    : "Write a draft first to see what it would recall.";
  return (
    <div className="stack-tight" data-testid="request">
      <div className="with-icon">
        <p className="muted grow">
          {plural(messages.length, "message")}, about {count(estimatedTokens)} tokens.{" "}
          {(withDraft || preview.engine === "recall") && ending}
        </p>
        <CopyButton text={JSON.stringify({ systemPrompt, tools, messages }, null, 2)} label="Copy as JSON" />
      </div>
      {preview.compactsFirst && (
        <Notice tone="warning">
          The next message compacts the chat first, so the model will get less than this.
        </Notice>
      )}
      <Pager offset={offset} size={PAGE} total={messages.length} onChange={setOffset} />
      <div className="steps">
        {offset === 0 && tools.length > 0 && <Piece label="tools" text={tools.join(", ")} />}
        {offset === 0 && <Piece label="system" text={systemPrompt} />}
        {messages.slice(offset, offset + PAGE).map((message, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a message of a request has only its place
          <Piece key={offset + index} label={message.role} text={verbatim(message)} />
        ))}
      </div>
    </div>
  );
}

function verbatim(message: ContextPreview["messages"][number]): string {
  const { thinking, text, images, calls } = contentOf(message);
  const pieces = [
    thinking && `[thinking]\n${thinking}`,
    text,
    ...images.map(() => "[picture]"),
    ...calls.map(({ name, input }) => `[tool call] ${name} ${JSON.stringify(input)}`),
  ];
  return pieces.filter(Boolean).join("\n\n");
}

function Piece({ label, text }: { label: string; text: string }) {
  const summary = (
    <>
      <strong>{label}</strong>
      <span className="truncate">{head(text, 200)}</span>
    </>
  );
  return (
    <Fold className="call" data-testid="request-piece" data-role={label} summary={summary}>
      <CodeBlock label={label} text={text} limit={FOLD_AT} />
    </Fold>
  );
}

import { useMutation, useQuery } from "@tanstack/react-query";
import { ArrowUp, EyeOff, SlidersHorizontal, Square } from "lucide-react";
import { type KeyboardEvent, useEffect, useLayoutEffect, useRef } from "react";
import { call, failedWith } from "../api/client";
import type { PatchParams } from "../api/generated";
import { settingsQuery } from "../api/queries";
import { tooltip, useAction } from "../app/actions";
import { Button, IconButton } from "../components/Button";
import { Notice } from "../components/Notice";
import { isComposing } from "../lib/keys";
import { channelName } from "../sessions/origin";
import { ConnectModelButton, ModelRemedy } from "../settings/ModelRemedy";
import type { ChatView } from "./ChatFeed";
import { AttachButton, Previews, useDrop } from "./composer/Attach";
import { attach, detach, useAttached } from "./composer/attachments";
import { ChatOptions } from "./composer/ChatOptions";
import { takePasted } from "./composer/paste";
import { Suggestions, useSuggestions } from "./composer/Suggestions";
import { readDraft, useDraft, writeDraft } from "./drafts";
import { showChatSettings } from "./life/ChatSettings";
import { ResetNotice } from "./life/Earlier";
import { useSend } from "./useSend";
import "./composer/composer.css";

type Props = {
  sessionKey: string;
  /** Absent until the chat has been read. */
  view: ChatView | undefined;
  running: boolean;
  takeFocus: boolean;
  onSent: () => void;
};

export function Composer({ sessionKey, view, running, takeFocus, onSent }: Props) {
  const row = view?.sessionInfo;
  const box = useRef<HTMLTextAreaElement>(null);
  const draft = useDraft(sessionKey);
  const noModel = useQuery(settingsQuery).data?.model === null;
  const stop = useMutation({ mutationFn: () => call("chat.abort", { sessionKey }) });
  const patch = useMutation({
    mutationFn: (change: Omit<PatchParams, "key">) => call("sessions.patch", { key: sessionKey, ...change }),
  });
  const pictures = useAttached(sessionKey);
  const add = useMutation({ mutationFn: (files: File[]) => attach(sessionKey, files) });
  const dropping = useDrop(add.mutate);
  const suggestions = useSuggestions(draft, (text) => writeDraft(sessionKey, text));
  const { send, submit } = useSend(sessionKey, view?.sessionId ?? undefined, () => {
    add.reset();
    patch.reset();
    onSent();
  });
  const stale = failedWith(send.error, "NO_MODEL") && !noModel;
  const error = (stale ? null : send.error) ?? stop.error ?? patch.error;

  useAction("focusComposer", () => box.current?.focus());
  useAction("stop", () => running && stop.mutate());
  useEffect(() => {
    if (takeFocus) box.current?.focus();
  }, [takeFocus]);
  useLayoutEffect(() => {
    const { length } = readDraft(sessionKey);
    box.current?.setSelectionRange(length, length);
  }, [sessionKey]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event)) return;
    if (suggestions.takeKey(event)) return event.preventDefault();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    if (view) submit();
  };

  return (
    <div className="composer">
      {row && view.replaced && <ResetNotice row={row} replaced={view.replaced} />}
      {error && (
        <Notice
          tone="error"
          action={
            <ModelRemedy error={error}>
              {send.error && <Button onClick={submit}>Send again</Button>}
            </ModelRemedy>
          }
        >
          {error.message}
        </Notice>
      )}
      {noModel && !error && (
        <Notice tone="info" action={<ConnectModelButton />}>
          Reading, search and / commands work as they are. Replies need a model.
        </Notice>
      )}
      {add.data?.[0] && <Notice tone="warning">{add.data.join("\n")}</Notice>}
      {row?.channel && row.channel !== "webchat" && (
        <p className="hint with-icon" data-testid="stays-here">
          <EyeOff /> What you write here, and the reply, is not sent to {channelName(row.channel)}.
        </p>
      )}
      <div className="composer-box" data-dropping={dropping}>
        <Suggestions {...suggestions} />
        <Previews
          pictures={pictures}
          onRemove={(picture) => {
            detach(sessionKey, [picture]);
            box.current?.focus();
          }}
        />
        {/* A hidden copy of the text gives the box its height. */}
        <div className="composer-text" data-text={draft.slice(0, 4000)}>
          <textarea
            ref={box}
            rows={1}
            dir="auto"
            aria-label="Message"
            placeholder={running ? "Write a message to queue" : "Write a message, or / for commands"}
            aria-autocomplete="list"
            {...suggestions.aria}
            data-testid="composer"
            value={draft}
            onChange={(event) => writeDraft(sessionKey, event.target.value)}
            onKeyDown={onKeyDown}
            onPaste={(event) => takePasted(event, add.mutate)}
          />
        </div>
        <div className="composer-bar">
          <AttachButton onFiles={add.mutate} />
          <ChatOptions sessionKey={sessionKey} onChange={patch.mutate} />
          <IconButton
            icon={SlidersHorizontal}
            label="Settings of this chat"
            data-testid="chat-settings"
            onClick={() => showChatSettings(sessionKey)}
          />
          {row?.elevatedLevel === "full" && (
            <span className="badge badge-danger truncate">Shell does not ask</span>
          )}
          <span className="grow" />
          {running && (
            <IconButton
              icon={Square}
              label={tooltip("stop")}
              variant="plain"
              data-testid="stop"
              onClick={() => stop.mutate()}
            />
          )}
          <IconButton
            icon={ArrowUp}
            label={running ? "Queue (Enter)" : "Send (Enter)"}
            variant="primary"
            data-testid="send"
            disabled={!view || (!draft.trim() && pictures.length === 0) || send.isPending}
            onClick={() => {
              submit();
              box.current?.focus();
            }}
          />
        </div>
      </div>
    </div>
  );
}

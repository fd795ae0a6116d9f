import { useMutation, useQuery } from "@tanstack/react-query";
import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, useEffect, useLayoutEffect, useRef } from "react";
import { call, failedWith } from "../api/client";
import { settingsQuery } from "../api/queries";
import { tooltip, useAction } from "../app/actions";
import { Button, IconButton } from "../components/Button";
import { Notice } from "../components/Notice";
import { isComposing } from "../lib/keys";
import { ConnectModelButton, ModelRemedy } from "../settings/ModelRemedy";
import { readDraft, useDraft, writeDraft } from "./drafts";
import { useSend } from "./useSend";

type Props = { sessionKey: string; running: boolean; takeFocus: boolean; onSent: () => void };

export function Composer({ sessionKey, running, takeFocus, onSent }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  const draft = useDraft(sessionKey);
  const noModel = useQuery(settingsQuery).data?.model === null;
  const { send, submit } = useSend(sessionKey, onSent);
  const stop = useMutation({ mutationFn: () => call("chat.abort", { sessionKey }) });
  const stale = failedWith(send.error, "NO_MODEL") && !noModel;
  const error = (stale ? null : send.error) ?? stop.error;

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
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    submit();
  };

  return (
    <div className="composer">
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
          Reading and search work as they are. Replies need a model.
        </Notice>
      )}
      <div className="composer-box">
        {/* A hidden copy of the text gives the box its height. */}
        <div className="composer-text" data-text={draft.slice(0, 4000)}>
          <textarea
            ref={box}
            rows={1}
            dir="auto"
            aria-label="Message"
            placeholder={running ? "Write a message to queue" : "Write a message"}
            data-testid="composer"
            value={draft}
            onChange={(event) => writeDraft(sessionKey, event.target.value)}
            onKeyDown={onKeyDown}
          />
        </div>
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
          disabled={!draft.trim() || send.isPending}
          onClick={() => {
            submit();
            box.current?.focus();
          }}
        />
      </div>
    </div>
  );
}

import { useMutation, useQuery } from "@tanstack/react-query";
import { call } from "../../api/client";
import type { PatchParams } from "../../api/generated";
import { queryClient, sessionQuery, settingsQuery } from "../../api/queries";
import { present } from "../../app/overlay";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { SelectField } from "../../components/Field";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";

const CHOICES = {
  reasoningLevel: {
    label: "Reasoning",
    options: {
      "": "Shown here, not sent to channels",
      off: "Hidden while it is written",
      on: "Also sent to channels",
      stream: "Also streamed to channels",
    },
  },
  elevatedLevel: {
    label: "Shell commands",
    options: {
      "": "The default: ask first",
      off: "Never",
      on: "On, and ask first",
      ask: "Ask first",
      full: "Run without asking",
    },
  },
  sendPolicy: {
    label: "Replies to its channel",
    options: { "": "As the send policy says", allow: "Always sent", deny: "Never sent" },
  },
  verboseLevel: { label: "Compactions", options: { off: "Not announced", on: "Announced in the chat" } },
};

export const showChatSettings = (key: string) =>
  present((close) => <ChatSettings sessionKey={key} onClose={close} />);

function ChatSettings({ sessionKey: key, onClose }: { sessionKey: string; onClose: () => void }) {
  const described = useQuery(sessionQuery(key));
  const profiles = useQuery(settingsQuery).data?.profiles ?? [];
  const patch = useMutation({
    mutationFn: (change: Omit<PatchParams, "key">) => call("sessions.patch", { key, ...change }),
    onSuccess: ({ session }) => queryClient.setQueryData(sessionQuery(key).queryKey, session),
  });
  return (
    <Dialog title="Settings of this chat" onClose={onClose}>
      <Loaded result={described}>
        {(row) => (
          <div className="stack">
            {(Object.keys(CHOICES) as (keyof typeof CHOICES)[]).map((field) => (
              <SelectField
                key={field}
                label={CHOICES[field].label}
                data-testid={field}
                value={row?.[field] ?? Object.keys(CHOICES[field].options)[0] ?? ""}
                options={Object.entries(CHOICES[field].options).map(([value, label]) => ({ value, label }))}
                onChange={(value) => patch.mutate({ [field]: value || "default" })}
              />
            ))}
            {(profiles.length > 0 || row?.authProfile) && (
              <SelectField
                label="Key to try first"
                value={row?.authProfile ?? ""}
                options={[
                  { value: "", label: "The provider's own" },
                  ...profiles.map(({ id }) => ({ value: id })),
                ]}
                onChange={(id) => patch.mutate({ authProfile: id || "default" })}
              />
            )}
            {row?.elevatedLevel === "full" && (
              <Notice tone="warning">
                The model may run any command as you in this chat, until its next reset.
              </Notice>
            )}
            {patch.error && <Notice tone="error">{patch.error.message}</Notice>}
            <div className="buttons">
              <span className="hint">Changes apply at once.</span>
              <Button variant="primary" data-testid="done" onClick={onClose}>
                Done
              </Button>
            </div>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

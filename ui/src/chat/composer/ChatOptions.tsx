import { useQuery } from "@tanstack/react-query";
import type { PatchParams } from "../../api/generated";
import { fieldsQuery, sessionQuery, settingsQuery } from "../../api/queries";
import { Select } from "../../components/Select";
import { useModelOptions } from "../../settings/ModelField";

type Props = { sessionKey: string; onChange: (patch: Omit<PatchParams, "key">) => void };

/** The chat's own model and thinking level. A chat with no row yet shows the defaults. */
export function ChatOptions({ sessionKey, onChange }: Props) {
  const row = useQuery(sessionQuery(sessionKey)).data;
  const usual = useQuery(settingsQuery).data?.model;
  const thinking = useQuery(fieldsQuery).data?.fields.find(({ key }) => key.endsWith(".thinkingDefault"));
  const model = row?.model ? `${row.modelProvider}/${row.model}` : usual && `${usual.provider}/${usual.id}`;
  const models = useModelOptions(model ?? undefined);
  if (models.length === 0) return null;

  return (
    <>
      <Select
        quiet
        aria-label="Model of this chat"
        data-testid="chat-model"
        value={model ?? "default"}
        options={[...models, { value: "default", label: "The default model" }]}
        onChange={(model) => onChange({ model })}
      />
      {thinking && (
        <Select
          quiet
          aria-label="Thinking in this chat"
          data-testid="chat-thinking"
          value={row?.thinkingLevel ?? String(thinking.value)}
          options={[...thinking.choices, "default"].map((value) => ({ value, label: `Thinking: ${value}` }))}
          onChange={(thinkingLevel) => onChange({ thinkingLevel })}
        />
      )}
    </>
  );
}

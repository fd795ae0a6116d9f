import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import type { JsonValue, SettingField } from "../api/generated";
import { fieldsQuery, queryClient } from "../api/queries";
import { useDebounced } from "../lib/hooks";
import { fromText, toText } from "./fieldText";

const PAUSE_MS = 300;

/** What is typed into one field. The gateway judges it at each pause, and saves it only when asked. */
export function useDraft({ key, kind, value, effect }: SettingField) {
  const saved = kind === "secret" ? "" : toText(kind, key.endsWith(".port") ? String(value) : value);
  const [typed, setTyped] = useState<string>();
  const isEdited = typed !== undefined && typed !== saved;
  const paused = useDebounced(typed, PAUSE_MS);
  const check = useQuery({
    queryKey: ["check", key, paused],
    queryFn: async () => call("settings.check", { key, value: fromText(kind, paused ?? "") }),
    enabled: isEdited && paused !== undefined,
    gcTime: 0,
  });
  const save = useMutation({
    scope: { id: "settings" },
    mutationFn: (next: { value: JsonValue } | { text: string }) =>
      call("settings.set", { key, value: "text" in next ? fromText(kind, next.text) : next.value }),
    onSuccess(form, next) {
      queryClient.setQueryData(fieldsQuery.queryKey, form);
      setTyped((now) => ("text" in next && now !== next.text ? now : undefined));
    },
  });
  const type = (text: string | undefined) => {
    setTyped(text);
    if (save.isError) save.reset();
  };
  return {
    text: typed ?? saved,
    isEdited,
    type,
    save,
    error: save.error ?? (isEdited ? check.error : null),
    effect: isEdited && check.data ? check.data.effect : effect,
  };
}

export type Draft = ReturnType<typeof useDraft>;

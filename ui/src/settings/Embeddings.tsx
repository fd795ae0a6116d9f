import { useMutation, useQuery } from "@tanstack/react-query";
import { type SyntheticEvent, useState } from "react";
import { call } from "../api/client";
import type { EmbeddingsParams } from "../api/generated";
import { queryClient } from "../api/queries";
import { Button } from "../components/Button";
import { FolderField } from "../components/FolderField";
import { Loaded, Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Section } from "../components/Section";

const queryKey = ["settings", "embeddings"];

export function Embeddings() {
  const status = useQuery({ queryKey, queryFn: () => call("embeddings.status", {}) });
  const [model, setModel] = useState("");
  const set = useMutation({
    mutationFn: (params: EmbeddingsParams) => call("embeddings.set", params),
    onSuccess: (after) => queryClient.setQueryData(queryKey, after),
  });
  const on = status.data?.model !== undefined;
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    if (!set.isPending) set.mutate({ enabled: !on, model: on ? undefined : model.trim() || undefined });
  };
  return (
    <Section
      title="Recall by meaning"
      lead="The recall engine finds compacted messages by their words. With a small embedding model, which runs on this computer, it also finds those that say the same in other words."
    >
      <Loaded result={status}>
        {({ model: active, defaultModel, problem }) => (
          <form className="stack" data-testid="embeddings" data-on={on} onSubmit={submit}>
            {!on && (
              <FolderField
                label="Embedding model"
                hint="A name on Hugging Face, which is then downloaded, or a folder. The default is English, about 90 MB."
                placeholder={defaultModel}
                pickerTitle="The embedding model's folder"
                data-testid="embeddings-model"
                value={model}
                onChange={setModel}
              />
            )}
            {problem && <Notice tone="warning">{problem} Recall goes by words alone.</Notice>}
            {set.error && <Notice tone="error">{set.error.message}</Notice>}
            <div className="buttons">
              <span className="hint breakable" role="status">
                {on ? `On, with ${active}.` : set.isPending ? "Fetching the model and trying it…" : "Off."}
              </span>
              <Button type="submit" data-testid="embeddings-toggle">
                {set.isPending && <Spinner />} {on ? "Turn off" : "Turn on"}
              </Button>
            </div>
          </form>
        )}
      </Loaded>
    </Section>
  );
}

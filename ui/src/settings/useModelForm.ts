import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import type { ActiveModel, ModelServer, ServedModel } from "../api/generated";
import { rememberSettings } from "../api/queries";
import { parseCount } from "../lib/format";
import { USUAL_API } from "./presets";

export function useModelForm(active: ActiveModel | null, onConnected?: () => void) {
  const [fields, setFields] = useState({
    baseUrl: active?.baseUrl ?? "",
    api: active?.api ?? USUAL_API,
    asFallback: false,
    apiKey: "",
    model: active?.id ?? "",
    window: active?.contextWindowKnown ? String(active.contextWindow) : "",
  });
  const [listed, setListed] = useState<ModelServer>();
  const baseUrl = fields.baseUrl.trim();
  const { api, asFallback } = fields;
  const apiKey = fields.apiKey.trim() || undefined;

  const connect = useMutation({
    mutationFn() {
      const model = fields.model.trim();
      const contextWindow = parseCount(fields.window);
      if (!baseUrl) throw new Error("Choose a server, or enter its address.");
      if (!model) throw new Error("Choose a model, or enter its id.");
      if (fields.window.trim() && !contextWindow) {
        throw new Error("The context window must be a number of tokens, such as 128000.");
      }
      return call("models.connect", { baseUrl, api, apiKey, model, contextWindow, asFallback });
    },
    onSuccess(settings) {
      rememberSettings(settings);
      setFields((old) => ({ ...old, apiKey: "" }));
      onConnected?.();
    },
  });
  const probe = useMutation({
    mutationFn: () => call("models.probe", { baseUrl, api, apiKey }),
    onMutate: () => connect.reset(),
    onSuccess: (server) => adopt(server),
  });
  const discover = useMutation({
    mutationFn: () => call("models.discover", {}),
    onSuccess({ servers: [first] }) {
      if (first) chooseServer(first);
    },
  });

  function edit(patch: Partial<typeof fields>) {
    setFields((old) => ({ ...old, ...patch }));
    if (!connect.isPending) connect.reset();
  }

  function chooseModel({ id, contextWindow }: ServedModel) {
    edit({ model: id, window: contextWindow ? String(contextWindow) : "" });
  }

  function adopt(server: ModelServer) {
    setListed(server);
    edit({ baseUrl: server.baseUrl });
    const [only, ...others] = server.models;
    if (only && others.length === 0) chooseModel(only);
  }

  // A key typed for one server must not be sent to another.
  function chooseServer(server: ModelServer & { api?: string }) {
    edit({ api: server.api ?? USUAL_API });
    probe.reset();
    if (server.baseUrl !== baseUrl) edit({ apiKey: "", model: "", window: "" });
    adopt(server);
  }

  const models = listed?.baseUrl === baseUrl ? listed.models : [];
  return { fields, edit, models, chooseModel, chooseServer, connect, probe, discover };
}

export type ModelFormState = ReturnType<typeof useModelForm>;

import { Gate } from "../model";
import { toolNames } from "./tools";
import { demand, type Item, type Json, onlyFields, type Sign, type Wire } from "./wire";

const UNCHECKED = "skip_thought_signature_validator";

function itemOf(part: Json, role: string, sign: Sign): Item {
  onlyFields(part, "text inlineData functionCall functionResponse thought thoughtSignature");
  if (part.functionCall) {
    const text = `${part.functionCall.name} ${JSON.stringify(part.functionCall.args)}`;
    demand(
      [undefined, UNCHECKED, sign(text)].includes(part.thoughtSignature),
      "Corrupted thought signature.",
    );
    return { kind: "call", text };
  }
  if (part.functionResponse) {
    const { output, error } = part.functionResponse.response;
    return { kind: "result", text: output ?? error };
  }
  if (part.inlineData) return { kind: "image", text: part.inlineData.data };
  demand(part.text, "A part must have one initialized field");
  return { kind: role === "user" ? "user" : "assistant", text: part.text };
}

const names = (content: Json, field: string): string[] =>
  content.parts.filter((part: Json) => part[field]).map((part: Json) => part[field].name);

/** Google's Gemini API. It signs the first call of a reply, and wants that signature back. */
export const gemini: Wire = {
  path: (model) => `/v1/models/${model}:streamGenerateContent?alt=sse`,
  key: (headers) => headers["x-goog-api-key"],
  listing: (id, window) => ({ models: [{ name: `models/${id}`, inputTokenLimit: window }] }),
  cached: (body) => [body.tools ?? [], body.systemInstruction, ...body.contents],
  error: (code, message) => ({ error: { code, message, status: "INVALID_ARGUMENT" } }),
  overflow: (tokens, window) =>
    `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,

  read(body, sign) {
    onlyFields(body, "contents systemInstruction tools generationConfig");
    const items: Item[] = [];
    let awaited: string[] = [];
    for (const [at, content] of body.contents.entries()) {
      demand(content.role === (at % 2 ? "model" : "user"), "Turns must alternate between user and model");
      demand(content.parts.length, "contents.parts must not be empty");
      demand(
        String(names(content, "functionResponse")) === String(awaited),
        "Responses must match the calls",
      );
      awaited = names(content, "functionCall");
      const call = content.parts.find((part: Json) => part.functionCall);
      demand(!call || call.thoughtSignature, "Function call is missing a thought_signature");
      items.push(...content.parts.map((part: Json) => itemOf(part, content.role, sign)));
    }
    demand(body.contents.length % 2, "The request must end with a user turn");
    return {
      system: body.systemInstruction.parts[0].text,
      tools: toolNames(body.tools?.[0].functionDeclarations, "parametersJsonSchema"),
      items,
      thinks: body.generationConfig?.thinkingConfig !== undefined,
      maxOutput: body.generationConfig?.maxOutputTokens,
    };
  },

  *events({ thinking, text, calls, usage }, sign) {
    const chunk = (parts: object[], finishReason?: string) => ({
      candidates: [{ index: 0, content: { role: "model", parts }, finishReason }],
      usageMetadata: { promptTokenCount: usage.prompt, totalTokenCount: usage.prompt },
    });
    if (thinking) yield chunk([{ text: thinking, thought: true }]);
    for (const piece of text) yield piece instanceof Gate ? piece : chunk([{ text: piece }]);
    const parts = calls.map((call, place) => ({
      functionCall: call,
      thoughtSignature: place ? undefined : sign(`${call.name} ${JSON.stringify(call.args)}`),
    }));
    const usageMetadata = {
      promptTokenCount: usage.prompt,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output,
      totalTokenCount: usage.prompt + usage.output,
    };
    yield { ...chunk(parts.length ? parts : [{ text: "" }], "STOP"), usageMetadata };
  },
};

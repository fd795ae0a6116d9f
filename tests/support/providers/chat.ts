import { Gate } from "../model";
import { toolNames } from "./tools";
import { dataUrl, demand, halves, type Item, type Json, onlyFields, type Wire } from "./wire";

function userItems(content: Json): Item[] {
  demand(content?.length, "A user message must have content");
  if (typeof content === "string") return [{ kind: "user", text: content }];
  return content.map((part: Json) =>
    part.type === "text" ? { kind: "user", text: part.text } : dataUrl(part.image_url.url),
  );
}

/** Chat completions, with the `reasoning_content` that many servers add to it. */
export const chat: Wire = {
  path: () => "/v1/chat/completions",
  key: (headers) => /^Bearer (.*)/.exec(headers.authorization ?? "")?.[1],
  listing: (id, window) => ({ object: "list", data: [{ id, object: "model", max_model_len: window }] }),
  cached: (body) => [body.tools ?? [], ...body.messages],
  error: (_, message) => ({ error: { message, type: "invalid_request_error", param: null, code: null } }),
  overflow: (tokens, window) =>
    `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`,

  read(body) {
    onlyFields(
      body,
      "model messages stream stream_options tools reasoning_effort max_tokens max_completion_tokens",
    );
    demand(body.tools?.length !== 0, "tools must not be an empty array");
    const [system, ...messages] = body.messages;
    demand(system.role === "system", "The system message must come first");
    const [items, awaited]: [Item[], Set<string>] = [[], new Set()];
    let last = "assistant";
    for (const message of messages) {
      if (message.role === "tool") {
        demand(awaited.delete(message.tool_call_id), "A tool message must answer a preceding call");
        items.push({ kind: "result", text: message.content });
      } else {
        demand(awaited.size === 0, "Each call must be followed by its tool message");
        demand(message.role !== last, "Roles must alternate, starting with the user");
      }
      last = message.role;
      if (last === "user") items.push(...userItems(message.content));
      if (last !== "assistant") continue;
      onlyFields(message, "role content tool_calls reasoning_content");
      demand(message.content || message.tool_calls?.length, "An assistant message must not be empty");
      if (message.reasoning_content) items.push({ kind: "reasoning", text: message.reasoning_content });
      if (message.content) items.push({ kind: "assistant", text: message.content });
      for (const call of message.tool_calls ?? []) {
        onlyFields(call, "id type function");
        demand(/^.{1,40}$/.test(call.id) && !awaited.has(call.id), "Invalid call id");
        awaited.add(call.id);
        items.push({ kind: "call", text: `${call.function.name} ${call.function.arguments}` });
      }
    }
    demand(awaited.size === 0 && last !== "assistant", "The messages must end with a user or tool message");
    return {
      system: system.content,
      tools: toolNames(
        body.tools?.map((tool: Json) => tool.function),
        "parameters",
      ),
      items,
      thinks: "reasoning_effort" in body,
      maxOutput: body.max_tokens ?? body.max_completion_tokens,
    };
  },

  *events({ thinking, text, calls, usage }, _, body) {
    const base = { id: "chatcmpl-1", object: "chat.completion.chunk", model: body.model, usage: null };
    const chunk = (delta: object, finish_reason: string | null = null) => ({
      ...base,
      choices: [{ index: 0, delta, finish_reason }],
    });
    yield chunk({ role: "assistant", content: "", refusal: null });
    if (thinking) yield chunk({ reasoning_content: thinking });
    for (const piece of text) yield piece instanceof Gate ? piece : chunk({ content: piece });
    for (const [index, { id, name, args }] of calls.entries()) {
      yield chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
      for (const half of halves(args))
        yield chunk({ tool_calls: [{ index, function: { arguments: half } }] });
    }
    yield chunk({}, calls.length ? "tool_calls" : "stop");
    const counts = {
      prompt_tokens: usage.prompt,
      completion_tokens: usage.output,
      total_tokens: usage.prompt + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
    };
    if (body.stream_options?.include_usage) yield { ...base, choices: [], usage: counts };
    yield "[DONE]";
  },
};

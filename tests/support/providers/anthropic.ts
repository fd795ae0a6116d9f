import { Gate } from "../model";
import { toolNames } from "./tools";
import { demand, halves, type Item, type Json, onlyFields, type Sign, type Wire } from "./wire";

function itemOf(block: Json, role: "user" | "assistant", sign: Sign): Item {
  switch (block.type) {
    case "text":
      demand(block.text.trim(), "text content blocks must contain non-whitespace text");
      return { kind: role, text: block.text };
    case "image":
      demand(block.source.type === "base64" && /^image\//.test(block.source.media_type), "Invalid source");
      return { kind: "image", text: block.source.data };
    case "thinking":
      demand(block.signature === sign(block.thinking), "Invalid `signature` in `thinking` block");
      return { kind: "reasoning", text: block.thinking };
    case "tool_use":
      demand(/^[\w-]+$/.test(block.id) && block.input?.constructor === Object, "Invalid tool_use");
      return { kind: "call", text: `${block.name} ${JSON.stringify(block.input)}` };
    default:
      demand(block.type === "tool_result", `Unknown type: ${block.type}`);
      demand(!block.is_error || block.content.length, "content cannot be empty if is_error is true");
      return {
        kind: "result",
        text: block.content.map((part: Json) => itemOf(part, role, sign).text).join(""),
      };
  }
}

const ofType = (message: Json, type: string): Json[] =>
  message.content.filter((block: Json) => block.type === type);

/** Anthropic's Messages API. */
export const anthropic: Wire = {
  path: () => "/v1/messages",
  key: (headers) => headers["x-api-key"],
  listing: (id, window) => ({ data: [{ id, type: "model", max_input_tokens: window }], has_more: false }),
  cached: (body) => [body.tools ?? [], body.system, ...body.messages],
  error: (_, message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
  overflow: (tokens, window) => `prompt is too long: ${tokens} tokens > ${window} maximum`,

  read(body, sign, headers) {
    demand(headers["anthropic-version"], "anthropic-version: header is required");
    onlyFields(body, "model messages system stream tools max_tokens thinking output_config cache_control");
    demand(body.max_tokens >= 1, "max_tokens: Field required");
    const budget = body.thinking?.budget_tokens;
    demand(!budget || (budget >= 1024 && budget < body.max_tokens), "budget_tokens is out of range");
    const [items, used]: [Item[], Set<string>] = [[], new Set()];
    let awaited: string[] = [];
    for (const [at, message] of body.messages.entries()) {
      demand(message.role === (at % 2 ? "assistant" : "user"), "roles must alternate");
      demand(message.content.length, "all messages must have non-empty content");
      const first = message.content.slice(0, awaited.length).map((block: Json) => block.tool_use_id);
      demand(String(first.sort()) === String(awaited.sort()), "tool_use without tool_result right after");
      demand(ofType(message, "tool_result").length === awaited.length, "unexpected tool_use_id");
      awaited = ofType(message, "tool_use").map((block) => block.id);
      for (const id of awaited) demand(!used.has(id) && used.add(id), "tool_use ids must be unique");
      items.push(...message.content.map((block: Json) => itemOf(block, message.role, sign)));
    }
    demand(body.messages.length % 2, "The conversation must end with a user message");
    return {
      system: body.system.map((block: Json) => block.text).join(""),
      tools: toolNames(body.tools, "input_schema"),
      items,
      thinks: "thinking" in body,
      maxOutput: body.max_tokens,
    };
  },

  *events({ thinking, text, calls, usage }, sign, body) {
    let index = 0;
    function* block(content_block: object, deltas: object[]) {
      yield { type: "content_block_start", index, content_block };
      for (const delta of deltas) {
        yield delta instanceof Gate ? delta : { type: "content_block_delta", index, delta };
      }
      yield { type: "content_block_stop", index: index++ };
    }
    // Nothing is cached unless the request asks for it.
    const cached = JSON.stringify([body.cache_control, body.messages]).includes("ephemeral")
      ? usage.cached
      : 0;
    const counts = {
      input_tokens: 3,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: usage.prompt - cached - 3,
      output_tokens: 1,
    };
    const message = { id: "msg_1", type: "message", role: "assistant", content: [], usage: counts };
    yield { type: "message_start", message };
    yield { type: "ping" };
    if (thinking !== undefined) {
      yield* block({ type: "thinking", thinking: "", signature: "" }, [
        { type: "thinking_delta", thinking },
        { type: "signature_delta", signature: sign(thinking) },
      ]);
    }
    const pieces = text.map((piece) => (piece instanceof Gate ? piece : { type: "text_delta", text: piece }));
    if (text.length) yield* block({ type: "text", text: "" }, pieces);
    for (const { id, name, args } of calls) {
      const deltas = ["", ...halves(args)].map((partial_json) => ({
        type: "input_json_delta",
        partial_json,
      }));
      yield* block({ type: "tool_use", id, name, input: {} }, deltas);
    }
    yield {
      type: "message_delta",
      delta: { stop_reason: calls.length ? "tool_use" : "end_turn", stop_sequence: null },
      usage: { input_tokens: null, cache_read_input_tokens: null, output_tokens: usage.output },
    };
    yield { type: "message_stop" };
  },
};

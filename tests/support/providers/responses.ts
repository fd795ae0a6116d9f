import { Gate } from "../model";
import { chat } from "./chat";
import { toolNames } from "./tools";
import { dataUrl, demand, halves, type Item, type Json, onlyFields, type Wire } from "./wire";

function messageItems({ role, content }: Json): Item[] {
  demand(content?.length && ["user", "assistant"].includes(role), "Invalid message");
  if (typeof content === "string") return [{ kind: role, text: content }];
  return content.map((part: Json) => {
    if (part.type === "input_image" && role === "user") return dataUrl(part.image_url);
    demand(part.type === (role === "user" ? "input_text" : "output_text"), `Invalid value: ${part.type}`);
    return { kind: role, text: part.text };
  });
}

/** The Responses API, keeping nothing between requests. */
export const responses: Wire = {
  ...chat,
  path: () => "/v1/responses",
  cached: (body) => [body.tools ?? [], body.instructions, ...body.input],
  failure: (message) => [
    { type: "response.created", response: { status: "in_progress", error: null, output: [] } },
    {
      type: "response.failed",
      response: { status: "failed", error: { code: "server_error", message }, output: [] },
    },
  ],
  overflow: () => "Your input exceeds the context window of this model. Please adjust your input.",

  read(body, sign) {
    onlyFields(body, "model input instructions stream store tools include reasoning max_output_tokens");
    demand((body.max_output_tokens ?? 16) >= 16, "max_output_tokens is below its minimum");
    const [items, awaited]: [Item[], Set<string>] = [[], new Set()];
    for (const [at, item] of body.input.entries()) {
      if (item.type === "reasoning") {
        const next = body.input[at + 1];
        demand(item.encrypted_content === sign(item.id), "The encrypted content could not be verified.");
        demand(next && next.role !== "user", "An item of type 'reasoning' lacks its following item.");
        items.push({ kind: "reasoning", text: item.summary.map((part: Json) => part.text).join("") });
      } else if (item.type === "function_call") {
        demand(/^.{1,64}$/.test(item.call_id) && !awaited.has(item.call_id), "Invalid call_id");
        awaited.add(item.call_id);
        items.push({ kind: "call", text: `${item.name} ${item.arguments}` });
      } else if (item.type === "function_call_output") {
        demand(awaited.delete(item.call_id), "No tool call found for function call output");
        items.push({ kind: "result", text: item.output });
      } else {
        items.push(...messageItems(item));
      }
    }
    demand(awaited.size === 0, "No tool output found for function call");
    return {
      system: body.instructions,
      tools: toolNames(body.tools, "parameters"),
      items,
      thinks: "reasoning" in body,
      maxOutput: body.max_output_tokens,
    };
  },

  *events({ thinking, text, calls, usage }, sign, body) {
    const output: object[] = [];
    let sequence = 0;
    const event = (type: string, fields: object) => ({
      type: `response.${type}`,
      sequence_number: sequence++,
      output_index: output.length,
      ...fields,
    });
    const done = (item: object) => {
      const ended = event("output_item.done", { item });
      output.push(item);
      return ended;
    };
    const response = { id: "resp_1", object: "response", error: null, incomplete_details: null };
    yield event("created", { response: { ...response, status: "in_progress", output: [], usage: null } });
    if (thinking) {
      const item = { type: "reasoning", id: `rs_${sign(thinking)}`, summary: [] };
      const part = { type: "summary_text", text: thinking };
      const isIncluded = body.include?.includes("reasoning.encrypted_content");
      yield event("output_item.added", { item });
      yield event("reasoning_summary_text.delta", { summary_index: 0, delta: thinking });
      yield event("reasoning_summary_part.done", { summary_index: 0, part });
      yield done({ ...item, summary: [part], encrypted_content: isIncluded ? sign(item.id) : null });
    }
    if (text.length) {
      const phase = calls.length ? "commentary" : "final_answer";
      const item = { type: "message", id: "msg_1", role: "assistant", phase, content: [] };
      const whole = text.filter((piece) => typeof piece === "string").join("");
      yield event("output_item.added", { item: { ...item, status: "in_progress" } });
      for (const delta of text) yield delta instanceof Gate ? delta : event("output_text.delta", { delta });
      yield event("output_text.done", { text: whole });
      yield done({
        ...item,
        status: "completed",
        content: [{ type: "output_text", text: whole, annotations: [] }],
      });
    }
    for (const { id, name, args } of calls) {
      const item = { type: "function_call", id: `fc_${id}`, call_id: id, name, arguments: "" };
      yield event("output_item.added", { item });
      for (const delta of halves(args)) yield event("function_call_arguments.delta", { delta });
      yield done({ ...item, status: "completed", arguments: JSON.stringify(args) });
    }
    const counts = {
      input_tokens: usage.prompt,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens: usage.output,
      total_tokens: usage.prompt + usage.output,
    };
    yield event("completed", { response: { ...response, status: "completed", output, usage: counts } });
  },
};

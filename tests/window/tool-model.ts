import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Desktop } from "../support/desktop";
import { Gate, type WireMessage } from "../support/model";

/** Text, a pause, or a call of the shell tool. */
type Part = string | Gate | { command: string };

/** Makes the desktop's model one that gives `replies` in turn. Returns the messages of each request. */
export async function useToolModel(desktop: Desktop, ...replies: Part[][]): Promise<WireMessage[][]> {
  const requests: WireMessage[][] = [];
  const server = createServer(async (request, response) => {
    if (request.url !== "/v1/chat/completions") return void response.writeHead(404).end();
    requests.push(((await json(request)) as { messages: WireMessage[] }).messages);
    const emit = (choice: object) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta: {}, ...choice }] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    let ending = "stop";
    for (const part of replies.shift() ?? ["Unscripted."]) {
      if (part instanceof Gate) await part.opened;
      else if (typeof part === "string") emit({ delta: { content: part } });
      else {
        const call = { name: "exec", arguments: JSON.stringify(part) };
        emit({
          delta: {
            tool_calls: [{ index: 0, id: `call${requests.length}`, type: "function", function: call }],
          },
        });
        ending = "tool_calls";
      }
    }
    emit({ finish_reason: ending });
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());

  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const models = [{ id: "tool-model", contextWindow: 32_000, input: ["text", "image"] }];
  desktop.writeSettings(
    JSON.stringify({
      models: { providers: { local: { baseUrl, api: "openai-completions", models } } },
      agents: { defaults: { model: { primary: "local/tool-model" } } },
    }),
  );
  await desktop.skipWizard();
  return requests;
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { text as readAll } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { Gate } from "./model";
import { refuseNetwork, setting } from "./openclaw-program";
import { responses } from "./providers/responses";
import type { Answer } from "./providers/server";
import type { Json } from "./providers/wire";
import { put } from "./records";
import type { Sandbox } from "./sandbox";

/** `code` is for the models that call tools from JavaScript. */
type Step = Answer | { failure: object } | { code: string };

type Asked = {
  body: Json;
  authorization?: string;
  thread: string;
  tools: string[];
  /** The text of every message with this role. */
  said: (role: string) => string[];
  results: string[];
};

/** The real Codex in a scratch home, and the Responses server that it talks to. */
export class Codex {
  readonly command = setting("CREEL_CODEX");
  readonly requests: Asked[] = [];
  readonly #script: Step[] = [];
  readonly #sandbox: Sandbox;
  url = "";

  private constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
  }

  /** `more` is added to its config.toml. */
  static async setUp(sandbox: Sandbox, more = ""): Promise<Codex> {
    refuseNetwork();
    const codex = new Codex(sandbox);
    const server = createServer(async (request, response) => {
      if (request.url !== "/v1/responses") return void response.writeHead(404).end();
      await codex.#answer(JSON.parse(await readAll(request)), request.headers.authorization, response);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    codex.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
    const provider = `name = "mock"\nbase_url = "${codex.url}"\nwire_api = "responses"\nstream_max_retries = 0`;
    const top = `model = "mock-model"\nmodel_provider = "mock"\nfeatures.plugins = false`;
    put(sandbox.path(".codex/config.toml"), `${top}\n[model_providers.mock]\n${provider}\n${more}`);
    return codex;
  }

  get last(): Asked {
    return this.requests.at(-1) as Asked;
  }

  /** Unscripted requests get "Reply <n>.". */
  will(...answers: Step[]): void {
    this.#script.push(...answers);
  }

  /** Another client of Codex, such as an editor. */
  async otherClient() {
    const child = spawn(this.command, ["app-server"], {
      env: this.#sandbox.env,
      stdio: ["pipe", "pipe", "ignore"],
    });
    const [lines, exited] = [createInterface({ input: child.stdout }), once(child, "exit")];
    const close = async () => void (child.stdin.end() && (await exited));
    onTestFinished(close);
    const next = (matches: (frame: Json) => boolean) =>
      new Promise<Json>((resolve) =>
        lines.on("line", (line) => matches(JSON.parse(line)) && resolve(JSON.parse(line))),
      );
    let calls = 0;
    const call = async (method: string, params: object) => {
      const id = ++calls;
      child.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
      const { result, error } = await next((frame) => frame.id === id && !frame.method);
      if (error) throw new Error(`${method}: ${error.message}`);
      return result;
    };
    const startThread = async (text: string): Promise<string> => {
      const threadId = (await call("thread/start", { cwd: this.#sandbox.home })).thread.id;
      const ended = next((frame) => frame.method === "turn/completed");
      await call("turn/start", { threadId, input: [{ type: "text", text }] });
      return ended.then(() => threadId);
    };
    await call("initialize", { clientInfo: { name: "editor", version: "1" } });
    return { call, startThread, close };
  }

  async #answer(body: Json, authorization: string | undefined, response: ServerResponse): Promise<void> {
    const text = (content: Json) =>
      typeof content === "string" ? content : content.map((part: Json) => part.text ?? "").join("\n");
    const input: Json[] = body.input;
    const number = this.requests.push({
      body,
      authorization,
      thread: body.prompt_cache_key,
      tools: (body.tools ?? []).map((tool: Json) => tool.name ?? tool.type),
      said: (role) => input.filter((item) => item.role === role).map((item) => text(item.content ?? "")),
      results: input.filter((item) => item.type?.endsWith("call_output")).map((item) => text(item.output)),
    });
    const answer = this.#script.shift() ?? { text: `Reply ${number}.` };
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of events(answer, number, body)) {
      if (event instanceof Gate) await event.opened;
      else response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }
}

function events(step: Step, number: number, body: Json): Iterable<Json> {
  if ("failure" in step) return [{ type: "response.failed", response: { error: step.failure } }];
  if ("code" in step) {
    const item = { type: "custom_tool_call", call_id: `call_${number}`, name: "exec", input: step.code };
    return [{ type: "response.output_item.done", item }, ...events({}, number, body)];
  }
  const { text = [], calls = [], thinking, usage } = step;
  const made = calls.map(([name, args], at) => ({ id: `call_${number}_${at}`, name, args }));
  const counts = { prompt: 5000 + number, cached: 1000, output: 20, ...usage };
  return responses.events({ thinking, text: [text].flat(), calls: made, usage: counts }, btoa, body);
}

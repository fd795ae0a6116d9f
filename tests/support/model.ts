import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { textOf } from "./messages";

export type WireMessage = {
  role: string;
  content?: unknown;
  tool_call_id?: string;
  tool_calls?: { id: string }[];
};
type Body = { model: string; messages: WireMessage[]; tools?: object[]; stream?: boolean };
export type ModelRequest = Body & {
  kind: "turn" | "summary" | "flush";
  authorization: string | undefined;
  promptTokens: number;
  /** What was streamed back so far. */
  reply: string;
  /** True once the client hung up before the end. */
  abandoned: boolean;
};

/** Holds a streaming reply at one point until the test lets it go on. */
export class Gate {
  open: () => void = () => {};
  readonly opened = new Promise<void>((resolve) => {
    this.open = resolve;
  });
}

/** In a reply: break the connection here. */
export const DROP = Symbol("drop");
type Step = string | Gate | typeof DROP;
type Refusal = { status: number; error: object };

/** A scripted OpenAI-compatible server that records what it is asked. */
export class ModelServer {
  readonly id = "scripted-model";
  readonly requests: ModelRequest[] = [];
  connections = 0;
  /** When set, any other key gets a 401. */
  apiKey: string | undefined;
  readonly #window: number;
  readonly #scripts: Record<ModelRequest["kind"], (Step[] | Refusal)[]> = {
    turn: [],
    summary: [],
    flush: [],
  };
  readonly #server = createServer((request, response) => this.#handle(request, response));
  #port = 0;

  private constructor(window: number) {
    this.#window = window;
    this.#server.on("connection", () => this.connections++);
  }

  /** A prompt of more than `window` tokens is refused, as a real server refuses it. */
  static async start(window = 32_000): Promise<ModelServer> {
    const model = new ModelServer(window);
    await model.listen();
    onTestFinished(() => model.stop());
    return model;
  }

  get url(): string {
    return `http://127.0.0.1:${this.#port}/v1`;
  }

  get turns(): ModelRequest[] {
    return this.requests.filter((request) => request.kind === "turn");
  }

  get summaries(): ModelRequest[] {
    return this.requests.filter((request) => request.kind === "summary");
  }

  get lastTurn(): ModelRequest {
    const last = this.turns.at(-1);
    if (!last) throw new Error("The model has had no turn");
    return last;
  }

  get overflows(): ModelRequest[] {
    return this.requests.filter((request) => request.promptTokens > this.#window);
  }

  /** Scripts the next turn. Unscripted turns are answered with "Reply <n>.". */
  willReply(...steps: Step[]): void {
    this.#scripts.turn.push(steps);
  }

  /** Scripts the next summary. Unscripted ones are "Digest <n> of what came before.". */
  willSummarise(...steps: Step[]): void {
    this.#scripts.summary.push(steps);
  }

  willRefuse(status: number, message: string): void {
    this.#scripts.turn.push({ status, error: { message } });
  }

  /** After `stop`, this comes back on the same port. */
  async listen(): Promise<void> {
    await once(this.#server.listen(this.#port, "127.0.0.1"), "listening");
    this.#port = (this.#server.address() as AddressInfo).port;
  }

  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  async #handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { authorization } = incoming.headers;
    if (this.apiKey && authorization !== `Bearer ${this.apiKey}`) {
      return answer(response, 401, { error: { message: "Unauthorized", type: "authentication_error" } });
    }
    if (incoming.url === "/v1/models") {
      return answer(response, 200, {
        object: "list",
        data: [{ id: this.id, meta: { n_ctx: this.#window } }],
      });
    }
    if (incoming.url !== "/v1/chat/completions") {
      return answer(response, 404, { error: { message: "Not found" } });
    }
    const body = (await json(incoming)) as Body;
    const request: ModelRequest = {
      ...body,
      kind: kindOf(body),
      authorization,
      promptTokens: tokensIn(JSON.stringify([body.tools, body.messages])),
      reply: "",
      abandoned: false,
    };
    this.requests.push(request);
    response.on("close", () => {
      request.abandoned = !response.writableEnded;
    });
    const script = this.#scriptFor(request);
    if (!Array.isArray(script)) return answer(response, script.status, { error: script.error });
    await stream(response, request, script);
  }

  #scriptFor({ kind, model, promptTokens }: ModelRequest): Step[] | Refusal {
    if (model !== this.id) return { status: 404, error: { message: `model '${model}' not found` } };
    if (promptTokens > this.#window) {
      const message = `request (${promptTokens} tokens) exceeds the available context size (${this.#window} tokens)`;
      return { status: 400, error: { message, type: "exceed_context_size_error" } };
    }
    const plain = {
      turn: `Reply ${this.turns.length}.`,
      summary: `Digest ${this.summaries.length} of what came before.`,
      flush: "NO_REPLY",
    };
    return this.#scripts[kind].shift() ?? [plain[kind]];
  }
}

export function tokensIn(text: string): number {
  return Math.ceil(text.length / 4);
}

/** Nothing on the wire marks a summary or a memory flush but its instructions. */
function kindOf({ messages }: Body): ModelRequest["kind"] {
  if (messages[0]?.role === "system" && textOf(messages[0]).includes("to summarise")) return "summary";
  // The request for notes is joined to a user message that has no answer yet.
  const asked = textOf(messages.findLast((message) => message.role === "user"));
  return /^\[Memory flush\]/m.test(asked) ? "flush" : "turn";
}

function answer(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

async function stream(response: ServerResponse, request: ModelRequest, steps: Step[]): Promise<void> {
  const emit = (chunk: object) =>
    new Promise((sent) => {
      const data = JSON.stringify({ object: "chat.completion.chunk", model: request.model, ...chunk });
      response.write(`data: ${data}\n\n`, sent);
    });
  response.writeHead(200, { "content-type": "text/event-stream" });
  await emit({ choices: [{ index: 0, delta: { role: "assistant" } }] });
  for (const step of steps) {
    if (step === DROP) return void response.destroy();
    if (step instanceof Gate) {
      await step.opened;
    } else {
      request.reply += step;
      await emit({ choices: [{ index: 0, delta: { content: step } }] });
    }
  }
  const [input, output] = [request.promptTokens, tokensIn(request.reply)];
  await emit({ choices: [{ index: 0, delta: {}, finish_reason: "stop" }] });
  await emit({
    choices: [],
    usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
  });
  response.end("data: [DONE]\n\n");
}

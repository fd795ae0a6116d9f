import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readAll } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { Gate } from "../model";
import { anthropic } from "./anthropic";
import { chat } from "./chat";
import { gemini } from "./gemini";
import { responses } from "./responses";
import { demand, type Json, type Prompt, type Usage, type Wire } from "./wire";

const WIRES = {
  "openai-completions": chat,
  "openai-responses": responses,
  "anthropic-messages": anthropic,
  "google-generative-ai": gemini,
};
export type Api = keyof typeof WIRES;
export const APIS = Object.keys(WIRES) as Api[];
const IMAGE_TOKENS = 800;

type Kind = "turn" | "summary" | "flush";
export type Answer = {
  text?: string | (string | Gate)[];
  thinking?: string;
  calls?: [name: string, args: object][];
  /** Reported in place of the true figures. */
  usage?: Partial<Usage>;
};
export type Refusal = {
  status: number;
  message: string;
  headers?: Record<string, string>;
  inStream?: boolean;
};
export type Received = Prompt & {
  kind: Kind;
  body: Json;
  key: unknown;
  /** The tools, the system prompt and each message, as JSON. */
  pieces: string[];
  tokens: number;
  /** The text of every item but the images. */
  text: string;
  usage?: Usage;
};

/** Four ASCII characters make a token, and any other character makes one. */
function countTokens(text: string): number {
  const other = text.match(/[^\0-\x7f]/gu)?.length ?? 0;
  return Math.ceil((text.length - other) / 4) + other;
}

function kindOf({ system, items }: Prompt): Kind {
  if (system.includes("to summarise")) return "summary";
  return items.findLast((item) => item.kind === "user")?.text.includes("[Memory flush]") ? "flush" : "turn";
}

/** A scripted provider that checks each request. An invalid one is refused, and fails the test. */
export class Provider {
  readonly id = "strict-model";
  readonly requests: Received[] = [];
  /** Why each invalid request was refused. A test that expects one takes it out. */
  readonly invalid: string[] = [];
  readonly overflows: Received[] = [];
  /** Changing it makes every earlier signature stale. */
  secret: string = randomUUID();
  /** Tokens that the server's own template adds to each turn. */
  overhead = 0;
  /** How many times more tokens than usual this model needs for a text. */
  density = 1;
  /** Answers by what is asked, for requests whose order is not known. It comes before the script. */
  respond: (request: Received) => Answer | Refusal | undefined = () => undefined;
  readonly #wire: Wire;
  readonly #scripts: Record<Kind, (Answer | Refusal)[]> = { turn: [], summary: [], flush: [] };
  readonly #server = createServer((request, response) => this.#handle(request, response));
  #calls = 0;
  url = "";

  private constructor(
    readonly api: Api,
    readonly window: number,
  ) {
    this.#wire = WIRES[api];
  }

  static async start(api: Api = "openai-completions", window = 32_000): Promise<Provider> {
    const provider = new Provider(api, window);
    await once(provider.#server.listen(0, "127.0.0.1"), "listening");
    provider.url = `http://127.0.0.1:${(provider.#server.address() as AddressInfo).port}/v1`;
    onTestFinished(async () => {
      await provider.stop();
      expect(provider.invalid, `requests that ${api} refuses`).toEqual([]);
    });
    return provider;
  }

  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  of(kind: Kind): Received[] {
    return this.requests.filter((request) => request.kind === kind);
  }

  get lastTurn(): Received {
    const last = this.of("turn").at(-1);
    if (!last) throw new Error("The provider has had no turn");
    return last;
  }

  /** The tool results in the last turn's request. */
  get results(): string[] {
    return this.lastTurn.items.filter((item) => item.kind === "result").map((item) => item.text);
  }

  /** Unscripted requests get "Reply.", "Digest <n>." and "NO_REPLY". */
  will(kind: Kind, ...answers: (Answer | Refusal)[]): void {
    this.#scripts[kind].push(...answers);
  }

  readonly #sign = (content: string) =>
    createHash("sha256").update(this.secret).update(content).digest("base64url").slice(0, 16);

  async #handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const send = (status: number, body: object, headers = {}) =>
      void response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(body));
    const refuse = ({ status, message, headers }: Refusal) =>
      send(status, this.#wire.error(status, message), headers);
    if (incoming.url?.split("?")[0] === "/v1/models")
      return send(200, this.#wire.listing(this.id, this.window));
    if (incoming.url !== this.#wire.path(this.id)) return refuse({ status: 404, message: "Not found" });
    const raw = await readAll(incoming).catch(() => undefined);
    if (raw === undefined) return;

    let request: Received;
    try {
      request = this.#read(raw, incoming);
    } catch (error) {
      const { message } = error as Error;
      this.invalid.push(message);
      return refuse({ status: 400, message });
    }
    const previous = this.requests.at(-1);
    this.requests.push(request);
    // Only chat completions counts the room for the reply against the window.
    const wanted = request.tokens + (this.#wire === chat ? (request.maxOutput ?? 0) : 0);
    if (wanted > this.window) {
      this.overflows.push(request);
      return refuse({ status: 400, message: this.#wire.overflow(wanted, this.window) });
    }
    const usual = { turn: "Reply.", summary: `Digest ${this.of("summary").length}.`, flush: "NO_REPLY" };
    const answer = this.respond(request) ??
      this.#scripts[request.kind].shift() ?? { text: usual[request.kind] };
    if ("status" in answer) {
      const { status, message, inStream } = answer;
      return inStream
        ? stream(response, this.#wire.failure?.(message) ?? [this.#wire.error(status, message)])
        : refuse(answer);
    }
    const cached = previous && extendsRequest(request, previous) ? Math.max(previous.tokens - 3, 0) : 0;
    const output = countTokens(JSON.stringify([answer.text, answer.calls]));
    request.usage = { prompt: request.tokens, cached, output, ...answer.usage };
    const calls = (answer.calls ?? []).map(([name, args]) => ({ id: `call_${++this.#calls}`, name, args }));
    const reply = {
      thinking: answer.thinking,
      text: [answer.text ?? []].flat(),
      calls,
      usage: request.usage,
    };
    await stream(response, this.#wire.events(reply, this.#sign, request.body));
  }

  #read(raw: string, { headers }: IncomingMessage): Received {
    const body = JSON.parse(raw, (_, value) => {
      demand(typeof value !== "string" || !/\p{Surrogate}/u.test(value), "The body has a lone surrogate");
      return value;
    });
    const prompt = this.#wire.read(body, this.#sign, headers);
    const pieces = this.#wire.cached(body).map((piece) => JSON.stringify(piece));
    const images = prompt.items.filter((item) => item.kind === "image");
    const counted = images.reduce((all, image) => all.split(image.text).join(""), pieces.join(""));
    const kind = kindOf(prompt);
    const tokens =
      Math.ceil(countTokens(counted) * this.density) +
      images.length * IMAGE_TOKENS +
      (kind === "summary" ? 0 : this.overhead);
    const text = prompt.items.flatMap((item) => (item.kind === "image" ? [] : item.text)).join("\n");
    return { ...prompt, kind, body, key: this.#wire.key(headers), pieces, tokens, text };
  }
}

async function stream(response: ServerResponse, events: Iterable<Json>): Promise<void> {
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  for (const event of events) {
    if (event instanceof Gate) {
      await event.opened;
    } else {
      const name = event.type ? `event: ${event.type}\n` : "";
      response.write(`${name}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    }
  }
  response.end();
}

export function extendsRequest(later: Received, earlier: Received): boolean {
  return earlier.pieces.every((piece, at) => piece === later.pieces[at]);
}

import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { onTestFinished } from "vitest";
import type { Gateway } from "./gateway";

export type HttpOptions = { token?: string | null; headers?: Record<string, string>; body?: object | string };

/** An answer from the gateway, as far as it has come. */
export class Answer {
  text = "";
  readonly ended: Promise<unknown>;

  constructor(readonly response: IncomingMessage) {
    response.setEncoding("utf8").on("data", (chunk) => {
      this.text += chunk;
    });
    response.on("error", () => {});
    this.ended = new Promise((resolve) => response.on("close", resolve));
  }

  get status(): number | undefined {
    return this.response.statusCode;
  }

  get json() {
    return JSON.parse(this.text);
  }

  /** The data of each server-sent event. */
  get events(): string[] {
    return Array.from(this.text.matchAll(/^data: ?(.*)\n/gm), (match) => match[1]);
  }
}

/** Posts if there is a body. Unlike `fetch`, this sends any Host and path as given. */
export async function openHttp(gateway: Gateway, path: string, options: HttpOptions = {}): Promise<Answer> {
  const { token = gateway.token, body } = options;
  const headers = {
    "content-type": "application/json",
    ...(token !== null && { authorization: `Bearer ${token}` }),
    ...options.headers,
  };
  const method = body === undefined ? "GET" : "POST";
  const sent = request({ host: "127.0.0.1", port: gateway.port, path, method, headers, agent: false });
  onTestFinished(() => void sent.destroy());
  sent.end(typeof body === "object" ? JSON.stringify(body) : body);
  const [response] = await once(sent, "response");
  sent.on("error", () => {});
  return new Answer(response);
}

export async function http(gateway: Gateway, path: string, options?: HttpOptions): Promise<Answer> {
  const answer = await openHttp(gateway, path, options);
  await answer.ended;
  return answer;
}

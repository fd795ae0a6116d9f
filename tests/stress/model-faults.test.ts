import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../support/gateway";
import { keyOf } from "../support/life";
import { filler, textOf } from "../support/messages";
import { Random } from "../support/random";
import { NO_RESETS, Sandbox } from "../support/sandbox";
import { until } from "../support/wait";
import { expectHealthy, figure, footprint, said, seeded, sized, times, within } from "./harness";

const event = (data: object) => `data: ${JSON.stringify(data)}\n\n`;
const words = (content: string) => event({ choices: [{ delta: { content } }] });
const END = event({ choices: [{ delta: {}, finish_reason: "stop" }] });
const noise = (seed: string) => Buffer.from(new Random(seed).noise(40_000), "base64");

function forEver(response: ServerResponse, start: string, piece: string): void {
  response.write(start);
  const pieces = new Readable({ read: () => pieces.push(piece) });
  pieces.pipe(response);
}

type Faults = Record<string, (response: ServerResponse, seed: string) => unknown>;

const BREAKS: Faults = {
  "reset at once": (response) => response.socket?.resetAndDestroy(),
  "reset midway": (response) => response.write(words("Half"), () => response.socket?.resetAndDestroy()),
  "no HTTP": (response, seed) => response.socket?.end(noise(seed)),
  "random bytes": (response, seed) => response.end(noise(seed)),
  "random bytes midway": (response, seed) =>
    response.end(Buffer.concat([Buffer.from(words("Half")), noise(seed)])),
  "random error": (response, seed) => response.writeHead(500).end(noise(seed)),
  "a web page": (response) => response.end("<html>Sign in to the network.</html>"),
  "an empty body": (response) => response.end(),
  "torn JSON": (response) => response.end(`${words("Half")}data: {"choices":[{"del\n\n${END}`),
  "deep JSON": (response) => response.end(`data: {"choices":${"[".repeat(100_000)}\n\n`),
  "a wrong length": (response) => response.socket?.end("HTTP/1.1 200 OK\r\ncontent-length: 9999\r\n\r\n{"),
};
const STALLS: Faults = {
  "silence at once": () => {},
  "silence after the headers": (response) => response.flushHeaders(),
  "silence midway": (response) => response.write(words("Half")),
};
const call = (piece: object) => event({ choices: [{ delta: { tool_calls: [piece] } }] });
const FLOODS: Faults = {
  "an endless line": (response) => forEver(response, "data: ", "x".repeat(65_536)),
  "an endless document": (response) => forEver(response, "[", "0,".repeat(32_768)),
  "an endless error": (response) => forEver(response.writeHead(400), "", "x".repeat(65_536)),
  "an endless reply": (response) => forEver(response, "", words(filler(2000)).repeat(30)),
  "an endless tool call": (response) =>
    forEver(response, "", call({ function: { arguments: filler(60_000) } })),
  "millions of values": (response) => response.end(`data: {"a":[${"0,".repeat(7_000_000)}0]}\n\n`),
};

/** A gateway whose model server does what the last message names, and otherwise answers "Fine.". */
async function startFaulty() {
  const asked = new Set<string>();
  const server = createServer(async (request, response) => {
    const last =
      textOf(JSON.parse(await text(request)).messages.at(-1))
        .split("\n")
        .at(-1) ?? "";
    asked.add(last);
    const fault = { ...BREAKS, ...STALLS, ...FLOODS }[last.split("/")[0]];
    if (fault) fault(response, last);
    else response.end(words("Fine.") + END);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const sandbox = new Sandbox();
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const local = { baseUrl, api: "openai-completions", models: [{ id: "faulty", contextWindow: 32_000 }] };
  const agents = { defaults: { model: { primary: "local/faulty" } } };
  sandbox.writeSettings(JSON.stringify({ models: { providers: { local } }, agents, ...NO_RESETS }));
  const gateway = await startGateway(sandbox);
  const { client } = gateway;
  const expectFailure = async (key: string, message: string) => {
    const end = await client.end(await client.send(key, message));
    expect([end.state, end.errorMessage?.length], message).toEqual([
      "error",
      expect.toSatisfy((n) => n < 2000),
    ]);
  };
  const expectRecovery = async (key: string, message: string) => {
    expect(textOf((await client.turn(key, "And now?")).message), message).toBe("Fine.");
    expect(await said(client, key, ["user"])).toEqual([message, "And now?"]);
  };
  return { gateway, client, asked, expectFailure, expectRecovery };
}

test("a server that resets, stalls or sends garbage fails that turn alone, and the next one works", async () => {
  const { gateway, client, asked, expectFailure, expectRecovery } = await startFaulty();
  const random = seeded("faults");
  const suffer = async (fault: string) => {
    const message = `${fault}/${random.noise(12)}`;
    if (fault in STALLS) {
      const runId = await client.send(keyOf(message), message);
      await until("the server to be asked", () => asked.has(message));
      await client.turn(keyOf(`beside ${message}`), "Is this held up?");
      await client.call("chat.abort", { sessionKey: keyOf(message) });
      expect((await client.end(runId)).state, message).toBe("aborted");
    } else {
      await expectFailure(keyOf(message), message);
    }
    await expectRecovery(keyOf(message), message);
  };
  const faults = times(sized(1, 10), () => Object.keys({ ...BREAKS, ...STALLS })).flat();
  await Promise.all(faults.map(suffer));
  await expectHealthy(client);
  figure(`${faults.length} broken answers, peak memory`, [footprint(gateway).peak, "MB", 100]);
});

test.each(Object.keys(FLOODS))("a server that sends %s is cut off", async (fault) => {
  const { gateway, expectFailure, expectRecovery } = await startFaulty();
  const bounds = { ms: 5000, mb: 200 };
  await within(gateway, `From a model, ${fault}`, bounds, () => expectFailure(keyOf("flooded"), fault));
  await expectRecovery(keyOf("flooded"), fault);
});

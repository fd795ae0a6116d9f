import { expect, test } from "vitest";
import { filler } from "../support/messages";
import { MAIN } from "../support/openclaw";
import { APIS, type Api, extendsRequest } from "../support/providers/server";
import { startTurns, stored } from "../support/turns";

const cases: [Api, number, number][] = [
  ...APIS.map((api): [Api, number, number] => [api, 4096, 600]),
  ["openai-responses", 16_000, 2400],
  ["anthropic-messages", 200_000, 5000],
];

test.each(cases)("200 turns with tools, over %s with a window of %i", async (api, window, characters) => {
  const sizes = [0.2, 1, 0.5, 2, 0.8];
  const files = Object.fromEntries(sizes.map((size, n) => [`log${n}.txt`, filler(size * characters)]));
  const { client, provider, say } = await startTurns({ api, window, files });
  let halfway: unknown[] = [];
  for (let n = 1; n <= 200; n++) {
    const read = (log: number): [string, object] => ["read", { path: `log${log % sizes.length}.txt` }];
    const answer = `Answer ${n}. ${filler(characters / 4)}`;
    // As a model would, the summariser uses a good part of its allowance.
    provider.will("summary", { text: filler(Math.min(window / 4, 6000)) });
    provider.will("turn", { calls: n % 7 ? [read(n)] : [read(n), read(n + 1)] }, { text: answer });
    expect(await say(`Question ${n}.`)).toBe(answer);
    if (n === 100) halfway = await stored(client);
  }

  expect(provider.overflows.map(({ kind, tokens, maxOutput }) => ({ kind, tokens, maxOutput }))).toEqual([]);
  const requests = provider.requests.filter((request) => request.kind !== "flush");
  const breaks = requests.filter((request, at) => {
    const earlier = requests[at - 1];
    return request.kind === "turn" && earlier?.kind === "turn" && !extendsRequest(request, earlier);
  });
  expect(breaks.map((request) => request.text.slice(-200))).toEqual([]);
  const { compactionCount } = await client.row(MAIN);
  expect(compactionCount).toBeGreaterThan(0);
  expect(compactionCount).toBeLessThan(100);

  const messages = await stored(client);
  expect(messages.slice(0, halfway.length)).toEqual(halfway);
  expect(messages.filter((message) => message.role === "user")).toHaveLength(200);
});

test.each(APIS)("the system prompt and the tools take under 1,500 tokens over %s", async (api) => {
  const { provider, say } = await startTurns({ api });
  await say("hi");
  expect(provider.lastTurn.tools).toHaveLength(7);
  expect(provider.lastTurn.tokens).toBeLessThan(1500);
});

import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { followGateway } from "../api/events";
import type { ChatState, GatewayEvent, History } from "../api/generated";
import { ChatFeed } from "./ChatFeed";
import { assistant, history, user } from "./testing";

const gateway = vi.hoisted(() => ({
  waiting: [] as Array<(page: Partial<History>) => void>,
  emit: (_event: GatewayEvent) => {},
}));

vi.mock("../api/client", () => ({
  call: () => new Promise((resolve) => gateway.waiting.push(resolve)),
  onGatewayEvent: (handle: typeof gateway.emit) => Object.assign(gateway, { emit: handle }),
}));

const asked = history([user("hi")]);
const answered = history([user("hi"), assistant("hello")]);
const run = { runId: "r", text: "", compacting: false };

async function answer(page: Partial<History>) {
  gateway.waiting.shift()?.({ sessionId: "s", whereabouts: "current", inFlightRun: null, ...page });
  await vi.runAllTimersAsync();
}

function stream(state: ChatState, text: string) {
  const payload = { runId: "r", sessionKey: "k", agentId: "main", seq: 1, state, message: { content: text } };
  gateway.emit({ event: "chat", payload });
}

let feed: ChatFeed;
let stop: () => void;

beforeEach(async () => {
  vi.useFakeTimers();
  gateway.waiting = [];
  followGateway();
  feed = new ChatFeed("k");
  stop = feed.follow();
  await answer({ messages: asked, inFlightRun: run });
});
afterEach(() => stop());

test("a finished reply stays until the stored one takes its place", async () => {
  stream("final", "hello");
  await vi.runAllTimersAsync();
  expect(feed.state.get().data).toMatchObject({ messages: asked, inFlightRun: run });
  expect(feed.replies.get()).toMatchObject([{ runId: "r", text: "hello" }]);

  await answer({ messages: answered });
  expect(feed.state.get().data).toMatchObject({ messages: answered, inFlightRun: null });
});

test("a history read while the turn was ending does not blank the reply", async () => {
  stream("delta", "hel");
  stream("final", "hello");
  await answer({ messages: asked });
  expect(feed.state.get().data?.inFlightRun).toEqual(run);

  await answer({ messages: answered });
  expect(feed.state.get().data?.messages).toEqual(answered);
});

test("further words of a reply cost no request", async () => {
  stream("delta", "h");
  await answer({ messages: asked, inFlightRun: run });
  stream("delta", "he");
  expect(gateway.waiting).toHaveLength(0);
});

test("after lost events the chat is read again", async () => {
  gateway.emit({ event: "sessions.changed", payload: { reason: "lagged", ts: 0 } });
  await answer({ messages: answered });
  expect(feed.state.get().data).toMatchObject({ messages: answered, inFlightRun: null });
});

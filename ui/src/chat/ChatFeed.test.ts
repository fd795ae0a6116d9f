import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { followGateway } from "../api/events";
import type { ChatEvent, ChatState, GatewayEvent, History } from "../api/generated";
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
const run = { runId: "r", step: 0, text: "", compacting: false };

async function answer(page: Partial<History>) {
  gateway.waiting.shift()?.({ sessionId: "s", whereabouts: "current", inFlightRun: null, ...page });
  await vi.runAllTimersAsync();
}

function stream(state: ChatState, text: string, step = 0, runId = "r") {
  const part: Partial<ChatEvent> =
    state === "delta"
      ? { step, message: { content: text } }
      : { message: { content: text, __creel: { runId, step } } };
  gateway.emit({
    event: "chat",
    payload: { runId, sessionKey: "k", agentId: "main", seq: 1, state, ...part },
  });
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

test("each step keeps its own text, and an announcement is no reply", async () => {
  stream("delta", "Looking.");
  stream("final", "Compacted.", 0, "notice-1");
  stream("delta", "Found", 1);
  stream("delta", "Found it.", 1);
  await vi.runAllTimersAsync();
  expect(feed.replies.get().map(({ text }) => text)).toEqual(["Looking.", "Found it."]);
});

test("after a change of branch, nothing of the last one is kept, even where no row tells them apart", async () => {
  const longer = history([user("elsewhere"), assistant("indeed")], 2);
  gateway.emit({ event: "sessions.changed", payload: { reason: "rewind", ts: 0, sessionKey: "k" } });
  await answer({ messages: longer, hasMore: true });
  expect(feed.state.get().data).toMatchObject({ messages: longer, hasOlder: true });
});

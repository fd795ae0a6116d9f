import { expect, test } from "vitest";
import { Inbox } from "../support/inbox";
import { asked, Life, type LifeSetup, MINUTE } from "../support/life";
import { Gate } from "../support/model";
import { MAIN } from "../support/openclaw";
import { type Answer, Provider } from "../support/providers/server";

const TASK = "Count the boats.";

/** A model that starts subagents when it is told "Delegate.", and answers `work` as one of them. */
async function startDelegating(
  spawns: object[],
  work: Answer = { text: "Nine boats." },
  setup: LifeSetup = {},
) {
  const life = await Life.start(setup);
  life.provider.respond = (request) => {
    if (request.items.at(-1)?.kind !== "user") return undefined;
    if (asked(request).endsWith("Delegate.")) {
      return { calls: spawns.map((args) => ["sessions_spawn", { task: TASK, ...args }]) };
    }
    return request.tools.includes("sessions_spawn") ? undefined : work;
  };
  const children = async () => (await life.call("sessions.list", { parentSessionKey: MAIN })).sessions;
  const running = async () => (await children()).filter((child) => child.hasActiveRun);
  return { life, children, running };
}

test.each([
  [undefined, false],
  ["fork", true],
])("a subagent with context %s sees its parent's words: %s", async (context, sees) => {
  const { life, children } = await startDelegating([{ context, label: "Counter" }]);
  await life.tell(MAIN, "The harbour is Bergen.");
  await life.tell(MAIN, "Delegate.");
  const announced = await life.request("Nine boats.");
  expect(announced.text).toContain("The harbour is Bergen.");

  const own = life.provider.requests.filter(({ tools }) => !tools.includes("sessions_spawn"));
  expect(own.map(({ text }) => [text.includes(TASK), text.includes("Bergen")])).toEqual([[true, sees]]);
  const key = expect.stringMatching(/^agent:main:subagent:[\da-f-]{36}$/);
  const [child] = await children();
  expect(child).toMatchObject({ key, kind: "subagent", title: "Counter" });
  expect(child.forkedFromParent ?? false).toBe(sees);
  expect((await life.call("sessions.list", { nest: true })).sessions).toMatchObject([
    { key: MAIN, childCount: 1 },
  ]);
});

test("a forked subagent of a parent above 100,000 tokens starts empty, on the model that it was given", async () => {
  const second = await Provider.start();
  const spawn = { context: "fork", model: `second/${second.id}` };
  const { life } = await startDelegating([], undefined, { window: 400_000, others: { second } });
  const calls: Answer["calls"] = [["sessions_spawn", { task: TASK, ...spawn }]];
  const usage = { prompt: 120_000, cached: 0 };
  life.provider.will("turn", { calls, usage }, { text: "Started.", usage });
  await life.tell(MAIN, "The harbour is Bergen.");
  await expect.poll(() => second.requests).toHaveLength(1);
  expect(second.lastTurn.text).not.toContain("Bergen");
});

test("a subagent cannot start another", async () => {
  const { life, children } = await startDelegating([{}], {
    calls: [["sessions_spawn", { task: "Deeper." }]],
  });
  await life.tell(MAIN, "Delegate.");
  await expect.poll(async () => (await life.texts((await children())[0].key)).at(-1)).toBe("Reply.");
  expect(await life.keys({ kind: "subagent" })).toHaveLength(1);
});

test("five may run at once, and Stop in the parent stops them", async () => {
  const { life, running } = await startDelegating(Array(6).fill({}), { text: [new Gate()] });
  await life.tell(MAIN, "Delegate.");
  expect(await running()).toHaveLength(5);
  await life.call("chat.abort", { sessionKey: MAIN });
  await expect.poll(running).toEqual([]);
  expect(await life.keys({ kind: "subagent" })).toHaveLength(5);
});

test("a model that answers each result with another subagent is stopped at twenty", async () => {
  const life = await Life.start();
  life.provider.respond = ({ items, tools }) =>
    items.at(-1)?.kind === "user" && tools.includes("sessions_spawn")
      ? { calls: [["sessions_spawn", { task: TASK }]] }
      : undefined;
  await life.client.send(MAIN, "Begin.");
  const results = async () =>
    (await life.client.history(MAIN)).messages.filter(({ role }) => role === "toolResult");
  await expect.poll(async () => (await results())[20]).toMatchObject({ isError: true });
  expect(await life.keys({ kind: "subagent" })).toHaveLength(20);
});

test("an answer that comes after the parent was reset stays out of the new session", async () => {
  const gate = new Gate();
  const { life, children, running } = await startDelegating([{}], { text: [gate, "Nine boats."] });
  await life.tell(MAIN, "Delegate.");
  life.advance(MINUTE);
  await life.call("sessions.reset", { key: MAIN });
  gate.open();
  await expect.poll(running).toEqual([]);
  await life.tell(MAIN, "Hello.");
  expect(life.provider.lastTurn.text).toBe("Hello.");
  expect(await children()).toHaveLength(1);
});

test("what the parent says about the answer goes to the channel that the owner wrote from", async () => {
  const inbox = await Inbox.start();
  const settings = { ...inbox.settings, commands: { ownerAllowFrom: ["telegram:1"] } };
  const gate = new Gate();
  const { life } = await startDelegating([{}], { text: [gate, "Nine boats."] }, { settings });
  await life.hear({ peerId: "1" }, "Delegate.");
  life.provider.will("turn", { text: "There are nine." });
  gate.open();
  expect(await inbox.received(1)).toMatchObject([{ text: "There are nine.", target: { to: "1" } }]);
});

test("subagents are deleted and restored with their parent", async () => {
  const { life } = await startDelegating([{}]);
  const { key } = await life.call("sessions.create", {});
  await life.tell(key, "Delegate.");
  await life.request("Nine boats.");
  await life.client.idle(key);
  const [before, subagents] = [await life.chats(), await life.keys({ kind: "subagent" })];
  expect(await life.call("sessions.delete", { key })).toMatchObject({ children: subagents });
  expect(await life.keys()).toEqual([]);
  await life.call("sessions.restore", { key });
  expect(await life.chats()).toEqual(before);
});

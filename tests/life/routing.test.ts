import { expect, test } from "vitest";
import { keyOf, Life } from "../support/life";
import { MAIN } from "../support/openclaw";
import type { InboundParams } from "../support/protocol";

type Route = [from: Partial<InboundParams>, key: string];

const OWNER = { commands: { ownerAllowFrom: ["telegram:1"] } };
const identityLinks = { Alice: ["Telegram:123", "456"] };

test.each<[string, object, Route[]]>([
  [
    "no dmScope",
    OWNER,
    [
      [{ peerId: "1" }, "main"],
      [{ peerId: "11" }, "telegram:direct:11"],
      [{ channel: "Discord", peerId: "1" }, "discord:direct:1"],
      [{ peerId: "SAM", accountId: "Work" }, "telegram:direct:sam"],
      [{ channel: "matrix", peerId: "@Sam" }, "matrix:direct:@Sam"],
      [{ peerId: "1", groupId: "-100" }, "telegram:group:-100"],
      [{ groupId: "C1", chatType: "channel" }, "telegram:channel:C1"],
      [{ groupId: "R1", chatType: "room" }, "telegram:room:R1"],
      [{ groupId: "-100", threadId: "T7" }, "telegram:group:-100:thread:T7"],
      [{ groupId: "-100", topicId: "7" }, "telegram:group:-100:topic:7"],
      [{ peerId: "11", threadId: "7" }, "telegram:direct:11:thread:7"],
    ],
  ],
  ["another main key", { ...OWNER, session: { mainKey: "home" } }, [[{ peerId: "1" }, "home"]]],
  [
    "dmScope main",
    { session: { dmScope: "main", identityLinks } },
    [
      [{ peerId: "123" }, "main"],
      [{ channel: "discord", peerId: "9" }, "main"],
      [{ peerId: "123", groupId: "g" }, "telegram:group:g"],
    ],
  ],
  [
    "dmScope per-peer",
    { ...OWNER, session: { dmScope: "per-peer", identityLinks } },
    [
      [{ peerId: "123" }, "direct:alice"],
      [{ channel: "discord", peerId: "456" }, "direct:alice"],
      [{ channel: "discord", peerId: "123" }, "direct:123"],
      [{ peerId: "1" }, "direct:1"],
    ],
  ],
  [
    "dmScope per-channel-peer",
    { session: { dmScope: "per-channel-peer", identityLinks } },
    [
      [{ peerId: "123" }, "telegram:direct:alice"],
      [{ channel: "discord", peerId: "456" }, "discord:direct:alice"],
    ],
  ],
  [
    "dmScope per-account-channel-peer",
    { session: { dmScope: "per-account-channel-peer" } },
    [
      [{ peerId: "5", accountId: "Work" }, "telegram:work:direct:5"],
      [{ peerId: "5" }, "telegram:default:direct:5"],
    ],
  ],
])("with %s, each message gets its key", async (_, settings, routes) => {
  const life = await Life.start({ settings });
  for (const [from, key] of routes) {
    expect(await life.hear(from), key).toMatchObject({ status: "ok", sessionKey: keyOf(key) });
  }
});

test("until an owner is listed, nobody on a channel is one", async () => {
  const life = await Life.start();
  await life.tell(MAIN, "The owner's words.");
  for (const peerId of ["1", "2", "main", "owner"]) {
    await life.hear({ peerId }, `From ${peerId}.`);
    expect(life.provider.lastTurn.text).toBe(`From ${peerId}.`);
    expect(life.provider.lastTurn.tools).not.toContain("exec");
  }
  expect(await life.texts()).toEqual(["The owner's words.", "Reply."]);
});

test("group ids that differ only in case have two chats and two reply targets", async () => {
  const life = await Life.start();
  for (const channel of ["matrix", "signal"]) {
    for (const groupId of ["!AbC:example.org", "!abc:example.org"]) {
      const reply = await life.hear({ channel, groupId, peerId: "1" }, `In ${groupId}.`);
      expect(reply.target).toEqual({ channel, to: groupId });
      expect(await life.texts(reply.sessionKey)).toEqual([`In ${groupId}.`, "Reply."]);
    }
  }
  expect(await life.keys()).toHaveLength(4);
});

test("an id that spells out another chat's key does not reach that chat", async () => {
  const life = await Life.start({ settings: { session: { identityLinks } } });
  const senders = [
    { peerId: "x", threadId: "1" },
    { peerId: "x:thread:1" },
    { peerId: "x%3Athread%3A1" },
    { groupId: "g", topicId: "1" },
    { groupId: "g:topic:1" },
    { peerId: "123" },
    { peerId: "alice" },
  ];
  for (const from of senders) await life.hear(from);
  expect(await life.keys()).toHaveLength(senders.length);
});

test("a channel named like one of the gateway's own kinds of chat gets none of their tools", async () => {
  const life = await Life.start();
  await life.hear({ peerId: "1" });
  for (const channel of ["cron", "subagent", "main", "dashboard", "explicit", "webchat", "acp"]) {
    await life.client.request("chat.inbound", { channel, peerId: "1", message: "Hello." });
    expect(life.provider.lastTurn.tools, channel).not.toContain("exec");
  }
});

test("the most specific binding picks the agent", async () => {
  const bindings = [
    { agentId: "work", match: { channel: "slack" } },
    { agentId: "shop", match: { channel: "slack", accountId: "store" } },
    { agentId: "main", match: { channel: "slack", peer: { kind: "group", id: "Family" } } },
  ];
  const agents = [{ id: "main", default: true }, { id: "work" }, { id: "shop" }];
  const life = await Life.start({ agents, settings: { bindings } });
  const agentOf = async (from: Partial<InboundParams>) =>
    (await life.hear({ channel: "slack", peerId: "1", ...from })).sessionKey.split(":")[1];
  expect(await agentOf({})).toBe("work");
  expect(await agentOf({ accountId: "store" })).toBe("shop");
  expect(await agentOf({ accountId: "store", groupId: "Family" })).toBe("main");
  expect(await agentOf({ channel: "telegram" })).toBe("main");
  expect(await agentOf({ agentId: "shop" })).toBe("shop");
});

test("the owner has tools in a chat of their own, and not in a group", async () => {
  const life = await Life.start({ settings: OWNER });
  await life.hear({ peerId: "1" });
  expect(life.provider.lastTurn.tools).toEqual(expect.arrayContaining(["read", "exec", "sessions_spawn"]));
  await life.hear({ peerId: "1", senderName: "Robin", groupId: "g" }, "Who is cooking?");
  await life.hear({ peerId: "2", senderName: "Sam", groupId: "g" }, "I am.");
  for (const tool of ["read", "exec", "sessions_spawn"]) {
    expect(life.provider.lastTurn.tools).not.toContain(tool);
  }
  expect(life.provider.lastTurn.text).toMatch(/Robin.*Who is cooking\?.*Sam.*I am\./s);
});

test("a stranger who shares the main chat under dmScope main gets no tools of the owner's", async () => {
  const life = await Life.start({ settings: { session: { dmScope: "main" } } });
  await life.tell(MAIN, "/elevated full");
  await life.hear({ peerId: "2" });
  expect(life.provider.lastTurn.tools).not.toContain("exec");
  expect(life.provider.lastTurn.tools).not.toContain("read");
});

test("others may reset their own chat, but change no setting and reset no group", async () => {
  const life = await Life.start({ settings: OWNER });
  const guest = await life.hear({ peerId: "2" });
  for (const command of ["/elevated full", "/think high", "/send deny"])
    await life.hear({ peerId: "2" }, command);
  const entry = await life.entry(guest.sessionKey);
  expect([entry.elevatedLevel, entry.thinkingLevel, entry.sendPolicy]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect((await life.hear({ peerId: "2" }, "/new")).sessionId).not.toBe(guest.sessionId);

  const group = await life.hear({ peerId: "2", groupId: "g" });
  await life.hear({ peerId: "2", groupId: "g" }, "/new");
  expect(await life.sessionId(group.sessionKey)).toBe(group.sessionId);
  await life.hear({ peerId: "1", groupId: "g" }, "/new");
  expect(await life.sessionId(group.sessionKey)).not.toBe(group.sessionId);
});

test("a rule that denies beats one that allows, and a chat's own policy beats both", async () => {
  const rules = [
    { action: "allow", match: { channel: "discord" } },
    { action: "deny", match: { channel: "discord", chatType: "group" } },
    { action: "allow", match: { keyPrefix: "slack:direct:" } },
    { action: "deny", match: { rawKeyPrefix: "agent:main:slack:direct:9" } },
  ];
  const life = await Life.start({ settings: { session: { sendPolicy: { default: "deny", rules } } } });
  const status = async (channel: string, more = {}) =>
    (await life.hear({ channel, peerId: "1", ...more })).status;
  expect([await status("discord"), await status("slack")]).toEqual(["ok", "ok"]);
  expect([await status("telegram"), await status("slack", { peerId: "9" })]).toEqual(["blocked", "blocked"]);

  const blocked = await life.hear({ channel: "discord", groupId: "g" });
  expect([blocked.status, blocked.text]).toEqual(["blocked", undefined]);
  expect(await life.texts(blocked.sessionKey)).toEqual(["Hello.", "Reply."]);
  await life.call("sessions.patch", { key: blocked.sessionKey, sendPolicy: "allow" });
  await life.call("sessions.patch", { key: keyOf("discord:direct:1"), sendPolicy: "deny" });
  expect([await status("discord", { groupId: "g" }), await status("discord")]).toEqual(["ok", "blocked"]);
});

test("a repeated message gets its first reply, also after a restart, and the same id elsewhere is new", async () => {
  const life = await Life.start();
  const from = { peerId: "1", idempotencyKey: "77" };
  life.provider.will("turn", { text: "First." }, { text: "For someone else." });
  const first = await life.hear(from);
  expect(await life.hear({ ...from, peerId: "2" })).toMatchObject({ text: "For someone else." });
  expect(await life.hear(from)).toEqual(first);
  await life.restart();
  expect(await life.hear(from)).toEqual(first);
  expect(await life.texts(first.sessionKey)).toEqual(["Hello.", "First."]);
});

test("silence and a failed model give the bridge nothing to send", async () => {
  const life = await Life.start();
  life.provider.will("turn", { text: "NO_REPLY" }, { status: 401, message: "Bad key" });
  const replies = [await life.hear({ peerId: "1" }), await life.hear({ peerId: "1" }, "Still stored.")];
  expect(replies.map(({ status, text }) => [status, text])).toEqual([
    ["silent", undefined],
    ["error", undefined],
  ]);
  expect(await life.texts(replies[1].sessionKey)).toContain("Still stored.");
});

test("nobody becomes the owner by how their id is spelled", async () => {
  const life = await Life.start({
    settings: { commands: { ownerAllowFrom: ["telegram:1", "irc:kate", "sam"] } },
  });
  for (const peerId of ["telegram:1", "\u212Aate", "sam"]) {
    expect((await life.hear({ channel: "irc", peerId })).sessionKey, peerId).not.toBe(MAIN);
  }
  expect((await life.hear({ channel: "irc", peerId: "Kate" })).sessionKey).toBe(MAIN);
});

test("a binding with roles, which cannot be checked, matches nobody", async () => {
  const bindings = [{ agentId: "admin", match: { channel: "discord", guildId: "1", roles: ["77"] } }];
  const life = await Life.start({ agents: [{ id: "main" }, { id: "admin" }], settings: { bindings } });
  const { sessionKey } = await life.hear({ channel: "discord", groupId: "g", space: "1" });
  expect(sessionKey).toBe(keyOf("discord:group:g"));
});

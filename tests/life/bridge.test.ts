import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { Child } from "../support/child";
import { asked, keyOf, Life, NEW_YEAR } from "../support/life";
import { freePort } from "../support/ports";

async function startBridge(token?: string) {
  const replyPort = await freePort();
  const replyUrl = `http://127.0.0.1:${replyPort}/`;
  const life = await Life.start({
    settings: { channels: { lines: { replyUrl, replyToken: "bridge-token" } } },
  });
  life.provider.respond = (request) => ({ text: `Heard ${asked(request).split(/\s/).at(-1)}` });
  const bridge = new Child(process.execPath, [join(import.meta.dirname, "../../examples/bridge.mjs")], {
    ...life.env,
    CREEL_URL: `http://127.0.0.1:${life.gateway.port}`,
    CREEL_GATEWAY_TOKEN: token ?? life.gateway.token,
    BRIDGE_PORT: "0",
    BRIDGE_REPLY_PORT: String(replyPort),
    BRIDGE_REPLY_TOKEN: "bridge-token",
  });
  const port = Number(/:(\d+)/.exec(await bridge.firstLine())?.[1]);

  const enter = async (name: string) => {
    const socket = connect(port, "127.0.0.1").on("error", () => {});
    onTestFinished(() => void socket.destroy());
    const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
    const next = async () => (await lines.next()).value;
    const say = (line: string) => {
      socket.write(`${line}\n`);
      return next();
    };
    await next();
    await say(name);
    return { say, next };
  };
  return { life, bridge, replyUrl, enter };
}

test("the example bridge carries two people's own chats, their group, and a job's reply", async () => {
  const { life, enter, replyUrl } = await startBridge();
  const [ann, bob] = [await enter("Ann"), await enter("Bob")];
  expect(await ann.say("apples")).toBe("creel: Heard apples");
  expect(await bob.say("boats")).toBe("creel: Heard boats");
  for (const person of [ann, bob]) expect(await person.say("/join harbour")).toBe("* You are in #harbour.");
  expect(await ann.say("tides")).toBe("creel: Heard tides");
  expect([await bob.next(), await bob.next()]).toEqual(["ann: tides", "creel: Heard tides"]);
  expect(await life.chats()).toEqual({
    [keyOf("lines:direct:ann")]: ["apples", "Heard apples"],
    [keyOf("lines:direct:bob")]: ["boats", "Heard boats"],
    [keyOf("lines:group:#harbour")]: ["tides", "Heard tides"],
  });

  const forged = await fetch(replyUrl, {
    method: "POST",
    body: '{"target": {"to": "bob"}, "text": "Forged."}',
  });
  expect(forged.status).toBe(401);
  const delivery = { mode: "announce", channel: "lines", to: "bob" } as const;
  await life.runJob((await life.addJob(NEW_YEAR, { delivery })).id);
  expect(await bob.next()).toMatch(/^creel: Heard /);
});

test("it tells a sender when the gateway refuses, and its operator why", async () => {
  const { bridge, enter } = await startBridge("wrong");
  expect(await (await enter("Ann")).say("apples")).toBe("* That message did not get through.");
  await expect.poll(() => bridge.stderr).toContain("401");
});

import { execFileSync } from "node:child_process";
import { appendFileSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { openBareSocket } from "../support/bare-socket";
import { issuesOf, Patient } from "../support/doctor";
import { startGateway } from "../support/gateway";
import { MAIN } from "../support/openclaw";
import { chain, header, jsonl, LegacyFolder, message, put } from "../support/records";
import { until } from "../support/wait";
import { MB, said, sized, within } from "./harness";

const DEEP = "[".repeat(MB);
const WIDE = `[${"0,".repeat(sized(4.1, 12) * MB)}0]`;
const BEFORE = jsonl([header(), ...chain(["m1", "m2"])]);
const AFTER = `\n${jsonl([message("m3", "m2")])}`;

/** Unpacks to 20 GB. Frames that follow one another are one stream. */
function bomb(piece: string): Buffer {
  const pack = (input: string | Buffer) => execFileSync("zstd", ["-3", "--stdout"], { input });
  return Buffer.concat([pack(BEFORE), ...Array(400).fill(pack(Buffer.alloc(50 * MB, piece)))]);
}

function endless(path: string): void {
  truncateSync(put(path, BEFORE), sized(70, 1000) * MB);
  appendFileSync(path, AFTER);
}

const between = (line: string) => (path: string) => put(path, BEFORE + line + AFTER);
const packed = (piece: string) => (path: string) => put(path, bomb(piece));

test.each<[string, (path: string) => unknown, RegExp, string[]]>([
  ["a zstd bomb of one line", packed("x"), /1,000 times/, []],
  ["a zstd bomb of empty lines", packed("\n"), /more lines/, []],
  ["a zstd bomb of damaged lines", packed('{"a\n'), /more lines/, []],
  ["a zstd bomb of tiny records", packed("{}\n"), /more lines/, []],
  ["a zstd bomb of joined records", packed(`${'{"type":"label"}'.repeat(1000)}\n`), /more lines/, []],
  ["an endless line", endless, /over 64 MB/, ["m3"]],
  ["deep JSON", between(`{"type":"custom","data":${DEEP}`), /left out/, ["m3"]],
  ["a line of open records", between('{"a":'.repeat(10 * MB)), /left out/, ["m3"]],
  ["millions of values", between(`{"type":"custom","data":${WIDE}}`), /4 million values/, ["m3"]],
])("a transcript with %s is reported, and the rest of it is kept", async (name, write, reason, later) => {
  const creel = new Patient();
  const source = new LegacyFolder(creel.path("openclaw")).index();
  write(source.path("s1.jsonl"));
  const gateway = await startGateway(creel);
  const report = await within(gateway, `In a transcript, ${name}`, { ms: 5000, mb: 200 }, () =>
    gateway.client.call("import.run", { from: source.dir }),
  );
  expect(issuesOf(report).map((issue) => issue.message)).toContainEqual(expect.stringMatching(reason));
  expect(await said(gateway.client, MAIN)).toEqual(["m1", "m2", ...later]);
});

test.each(["sessions.json", "openclaw.json", "creel.json"])("deep JSON in %s is no crash", async (name) => {
  const creel = new Patient();
  const source = new LegacyFolder(creel.path("openclaw")).transcript(...chain(["m1", "m2"])).index();
  const paths: Record<string, string> = {
    "sessions.json": source.path(name),
    "openclaw.json": creel.path("openclaw", name),
    "creel.json": creel.settingsFile,
  };
  const { client } = await startGateway(creel);
  put(paths[name], `{"a":${DEEP}${"]".repeat(DEEP.length)}}`);
  await client.call("import.detect", {});
  await client.request("import.offerSettings", { from: source.dir });
  await client.request("settings.set", { key: "session.maintenance.mode", value: "warn" });
  await client.call("import.run", { from: source.dir });
  expect((await client.call("sessions.search", { query: "m2" })).results).toHaveLength(1);
  expect((await creel.run("doctor")).status).toBeTypeOf("number");
});

test.each([
  ["deep JSON", DEEP],
  ["millions of values", WIDE],
])("a frame or a body with %s is refused, and the connection goes on", async (name, json) => {
  const gateway = await startGateway(new Patient());
  const { socket, frames, ask } = await openBareSocket(gateway);
  await within(gateway, `In a frame and a body, ${name}`, { ms: 1000, mb: 150 }, async () => {
    socket.send(`{"type":"req","id":"big","method":"health","params":{"a":${json}}}`);
    const answer = await until("an answer", () => frames.filter(({ type }) => type === "res")[2]);
    expect(answer).toMatchObject({ ok: false, error: { code: "INVALID_REQUEST" } });
    const response = await fetch(`http://127.0.0.1:${gateway.port}/inbound`, {
      method: "POST",
      headers: { authorization: `Bearer ${gateway.token}` },
      body: `{"channel":"irc","peerId":${json}}`,
    });
    expect(response.status).toBe(400);
  });
  expect(await ask("next", "health", {})).toMatchObject({ ok: true });
});

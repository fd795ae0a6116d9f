import { expect, test } from "vitest";
import { textsOf } from "../support/messages";
import { onLinux } from "../support/mishaps";
import { Gate, ModelServer } from "../support/model";
import { MAIN, OpenClawState } from "../support/openclaw";
import { OpenClaw } from "../support/openclaw-program";
import type { History, JobList, Methods, SessionList } from "../support/protocol";
import { addConnection, openEmptyApp, use, watchReplyStream } from "../support/remote";
import { Sandbox } from "../support/sandbox";
import { type App, ENTER, id, KEY } from "../support/webdriver";
import { row } from "../window/workspace";

const [LONG, SPARE] = ["agent:main:long", "agent:main:spare"];
const EXCHANGES = 100;
/** Its safeguard accepts only a summary with these headings. */
const SUMMARY = ["Decisions", "Open TODOs", "Constraints/Rules", "Pending user asks", "Exact identifiers"]
  .map((heading) => `## ${heading}\nThe ferry leaves at noon.`)
  .join("\n");

type Release = "2026.7.2-beta.2" | "2026.9.6";

async function startHost(release: Release) {
  const model = await ModelServer.start(200_000);
  const openclaw = new OpenClaw(release, model);
  const source = new OpenClawState(openclaw.stateDir);
  source.chat(SPARE, { label: "Spare" }).exchange("Is the pelican back?", "Not yet.");
  source.chat(LONG, { label: "Long" }).exchanges(EXCHANGES);
  source.chat(MAIN).exchange("Book the ferry.", "Booked for 09:40.");
  await openclaw.json("doctor", "--session-sqlite", "import");
  return { release, model, stateDir: openclaw.stateDir, theirs: await openclaw.gateway() };
}

type Host = Awaited<ReturnType<typeof startHost>>;

async function listAndRead(app: App) {
  await app.click(row(LONG));
  await app.see(id("message"), `Answer ${EXCHANGES}.`);
  const top = `document.querySelector(arguments[0]).scrollTop = 0;
    return document.querySelector(arguments[1]).innerText`;
  await expect.poll(() => app.evaluate(top, id("transcript"), id("message"))).toContain("Question 1.");
  await app.type(id("search-input"), "pelican");
  await app.see(id("search-hit"), "Spare");
  await app.click(id("search-hit"));
  await app.see(id("message", { highlighted: "true" }), "Is the pelican back?");
  await app.type(id("search-input"), KEY.delete);
}

async function sendAndStop(app: App, { model, theirs }: Host) {
  await app.click(row(MAIN));
  await app.see(id("message"), "Booked for 09:40.");
  await watchReplyStream(app, model);
  await app.gone(id("stop"));
  expect((await theirs.texts(MAIN)).slice(2)).toEqual(["When does it leave?", "It leaves at noon."]);

  model.willReply("The first half", new Gate());
  await app.type(id("composer"), `Tell me everything.${ENTER}`);
  await app.see(id("streaming"), "The first half");
  await app.click(id("stop"));
  await app.gone(id("streaming"));
  await expect.poll(() => model.lastTurn.abandoned).toBe(true);
  await app.see(row(MAIN), "The first half");
  expect((await app.see(id("chat-title"))).text).not.toContain("Creel");
}

async function compact(app: App, { release, model, theirs }: Host) {
  await app.click(row(LONG));
  await app.see(id("chat-title"), "Long");
  await theirs.client.call("sessions.subscribe", {});
  for (let request = 0; request < 4; request++) model.willReply(SUMMARY);
  await app.click(id("compact"));
  await app.see("dialog", `OpenClaw ${release} compacts in its own way`);
  await app.click(id("compact-confirm"));
  await app.see(id("toast"), "Compacted.");
  expect(await theirs.client.event("session.operation", ({ phase }) => phase === "end")).toMatchObject({
    sessionKey: LONG,
    completed: true,
  });
  if (release === "2026.9.6") await app.see(id("compaction-marker"));
}

async function seeWhatIsMissing(app: App, { release, theirs }: Host) {
  await app.click(row(SPARE));
  await app.see(id("message"), "Not yet.");
  await app.click(id("chat-menu"));
  await app.see(`${id("menu-earlier")}:disabled`, `OpenClaw ${release} does not list`);
  await app.screenshot(`openclaw ${release} menu`);
  await app.click(id("menu-delete"));
  await app.see("dialog", "cannot bring back a deleted chat");
  await app.click(id("confirm"));
  await app.gone(row(SPARE));
  expect(await theirs.client.call("sessions.describe", { key: SPARE })).toMatchObject({ session: null });

  await app.see(id("inspector"), "does not show or change what its model is sent");
  await app.click(id("open-settings"));
  await app.see(".notice", "keeps its own settings");
  await app.screenshot(`openclaw ${release} settings`);
  await app.click(id("open-schedules"));
  await app.see(id("job"), "Tides");
  await app.screenshot(`openclaw ${release} schedules`);
  await app.click(id("open-health"));
  await app.see(id("unavailable"), "openclaw doctor");
  await app.screenshot(`openclaw ${release} health`);
}

async function useTheCli({ release, stateDir, theirs }: Host) {
  const visitor = new Sandbox();
  const there = ["--url", theirs.url, "--token", theirs.token];
  const call = <M extends keyof Methods>(method: M, params: Methods[M]["params"]) =>
    visitor.json<Methods[M]["result"]>(
      "gateway",
      "call",
      method,
      "--params",
      JSON.stringify(params),
      ...there,
    );
  const { stderr } = await visitor.run("status", ...there);
  expect(stderr).toBe(`Host: ${theirs.url}, OpenClaw ${release}, state in ${stateDir}\n`);
  expect(await call("health", {})).toMatchObject({ ok: true, agents: [{ id: "main" }] });
  expect(await visitor.failure("storage", ...there)).toContain("does not report the sizes");
  expect(await visitor.failure("status", "--url", theirs.url, "--token", "x")).toContain("refused the token");

  const numbered = Array.from({ length: EXCHANGES }, (_, n) => [
    `Question ${n + 1}.`,
    `Answer ${n + 1}.`,
  ]).flat();
  expect(textsOf(await visitor.json<History>("sessions", "history", LONG, ...there))).toEqual(numbered);
  expect(textsOf(await call("chat.history", { sessionKey: LONG, limit: 4, beforeSeq: 11 }))).toEqual(
    numbered.slice(6, 10),
  );

  expect(await visitor.text("sessions", "send", "notes", "Hello.", ...there)).toMatch(/^Reply \d+\.\n$/);
  await call("sessions.patch", { key: "notes", label: "Notes", archived: true });
  const { sessions } = await visitor.json<SessionList>("sessions", ...there);
  expect(sessions.map(({ title, archived }) => [title, archived])).toEqual(
    expect.arrayContaining([
      ["Notes", true],
      ["Long", false],
    ]),
  );

  const payload = { kind: "agentTurn", message: "Check the tides." };
  const schedule = { kind: "every", everyMs: 86_400_000 };
  const added = { name: "Tides", schedule, payload, sessionTarget: "isolated", wakeMode: "now" };
  expect(await theirs.client.request("cron.add", added)).toMatchObject({ ok: true });
  const job = (await visitor.json<JobList>("cron", ...there)).jobs.find(({ name }) => name === "Tides");
  expect(await call("cron.update", { id: job?.id ?? "", patch: { enabled: false } })).toMatchObject({
    enabled: false,
    payload,
  });
}

test.runIf(onLinux).for(["2026.7.2-beta.2", "2026.9.6"] as const)(
  "the CLI and the window work on a running OpenClaw %s",
  { timeout: 600_000 },
  async (release) => {
    const host = await startHost(release);
    await useTheCli(host);
    const app = await openEmptyApp();
    await addConnection(app, "claw", host.theirs.url, host.theirs.token);
    await use(app, "claw");
    await app.see(id("shown-host"), `OpenClaw ${release}`);
    await listAndRead(app);
    await sendAndStop(app, host);
    await app.screenshot(`openclaw ${release} chat`);
    await compact(app, host);
    await seeWhatIsMissing(app, host);
  },
);

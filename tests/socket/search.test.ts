import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startWithModel } from "../support/gateway";
import { textOf, textsOf } from "../support/messages";
import { MAIN, OpenClawState } from "../support/openclaw";

async function startWithSource(write: (source: OpenClawState) => void) {
  const { sandbox, client } = await startWithModel();
  const source = new OpenClawState(sandbox.path("openclaw"));
  write(source);
  await client.call("import.run", { from: source.dir });
  const hits = async (query: string) => (await client.call("sessions.search", { query })).results;
  return { client, hits, snippets: async (query: string) => (await hits(query)).map((hit) => hit.snippet) };
}

test("finds words by prefix, in any case and any script", async () => {
  const [english, russian, chinese, japanese, polish] = [
    "The Lighthouse keeper waved.",
    "Завтра поедем на велосипеде.",
    "我们明天去北京看长城。",
    "東京でラーメンを食べました。",
    "Żółta łódź czeka w porcie.",
  ];
  const { snippets } = await startWithSource((source) =>
    source.chat(MAIN).exchange(english, russian).exchange(chinese, japanese).exchange(polish, "Done."),
  );
  const cases = {
    lighthouse: english,
    lightho: english,
    "waved keeper": english,
    ВЕЛОСИПЕД: russian,
    завтра: russian,
    北京: chinese,
    城: chinese,
    ラーメン: japanese,
    ŁÓDŹ: polish,
  };
  for (const [query, text] of Object.entries(cases)) expect(await snippets(query), query).toEqual([text]);
  for (const query of ["lighthouse porcie", "京北", "zeppelin"])
    expect(await snippets(query), query).toEqual([]);
});

test("query syntax is only words", async () => {
  const { snippets } = await startWithSource((source) =>
    source.chat(MAIN).exchange("Tea or coffee?", "Tea, not coffee.").exchange("Just tea.", "Near the stove."),
  );
  expect(await snippets("tea NOT coffee")).toEqual(["Tea, not coffee."]);
  expect(await snippets("tea OR coffee")).toEqual(["Tea or coffee?"]);
  for (const query of ['"stove', "NEAR(stove", "stove*", "near:stove", "-stove", "^stove)"]) {
    expect(await snippets(query), query).toEqual(["Near the stove."]);
  }
  for (const query of ["*", '"', "%"]) expect(await snippets(query), query).toEqual([]);
});

test("a hit marks its words and opens at its message", async () => {
  const { client, hits } = await startWithSource((source) =>
    source.chat(MAIN).exchanges(100).exchange("Where is the barometer?", "In the hall.").exchanges(100),
  );
  const [{ sessionKey, sessionId, messageId, snippetParts }] = await hits("barometer");
  expect(snippetParts.filter((part) => part.matched).map((part) => part.text)).toEqual(["barometer"]);
  const page = await client.call("chat.history", { sessionKey, sessionId, messageId, limit: 20 });
  expect(textOf(page.messages.find((message) => message.__openclaw.id === messageId))).toBe(
    "Where is the barometer?",
  );
  expect(page).toMatchObject({ hasMore: true, hasNewer: true });
});

test("covers every agent unless keys narrow it, and what was said a moment ago", async () => {
  const { client, hits } = await startWithSource((source) =>
    source.chat("agent:work:main").exchange("Order the compass.", "Ordered."),
  );
  await client.turn(MAIN, "Pack the compass.");
  expect((await hits("compass")).map((hit) => hit.sessionKey).sort()).toEqual([MAIN, "agent:work:main"]);
  const narrowed = await client.call("sessions.search", { query: "compass", sessionKeys: [MAIN] });
  expect(narrowed.results.map((hit) => hit.snippet)).toEqual(["Pack the compass."]);
});

test("reaches what was compacted, reset and deleted", async () => {
  const { client, hits } = await startWithSource((source) => {
    const gone = new OpenClawState(join(source.dir, "../elsewhere"))
      .chat(MAIN)
      .exchange("A sextant.", "Yes.");
    source.chat(MAIN).exchange("An astrolabe.", "Yes.").exchanges(8, 1200);
    source.chat("agent:main:fresh").exchange("A telescope.", "Yes.").event({ type: "reset", reason: "new" });
    renameSync(
      gone.file,
      join(source.sessionsDir(), `${gone.sessionId}.jsonl.deleted.2026-06-01T12-00-00.000Z`),
    );
  });
  expect((await client.call("sessions.compact", { key: MAIN, keepRecent: false })).compacted).toBe(true);

  for (const [query, whereabouts] of Object.entries({
    astrolabe: "current",
    telescope: "reset",
    sextant: "deleted",
  })) {
    const found = await hits(query);
    expect(found, query).toMatchObject([{ whereabouts }]);
    const { sessionKey, sessionId, messageId, snippet } = found[0];
    expect(textsOf(await client.call("chat.history", { sessionKey, sessionId, messageId }))).toContain(
      snippet,
    );
  }
  expect(textsOf(await client.history("agent:main:fresh"))).not.toContain("A telescope.");
});

test("chat.find steps through one chat from its newest match, also behind a reset", async () => {
  const { client } = await startWithSource((source) => {
    source
      .chat(MAIN)
      .exchange("Ferry one.", "北京看长城")
      .exchanges(300)
      .exchange("Ferries? 北京看 看长城", "ferry two");
    source.chat("agent:main:other").exchange("Another ferry.", "Yes.");
  });
  await client.call("sessions.reset", { key: MAIN });
  await client.turn(MAIN, "FERRY three.");
  const find = async (query: string, offset?: number, sessionKey = MAIN) => {
    const { total, hit } = await client.call("chat.find", { sessionKey, query, offset });
    return [total, hit?.snippet, hit?.whereabouts];
  };
  expect(await find("ferry")).toEqual([3, "FERRY three.", "current"]);
  expect(await find("ferry", 1)).toEqual([3, "ferry two", "reset"]);
  expect(await find("ferry", 2)).toEqual([3, "Ferry one.", "reset"]);
  expect(await find("ferry", 3)).toEqual([3, undefined, undefined]);
  expect(await find("quest", 299)).toEqual([300, "Question 1.", "reset"]);
  expect(await find("北京看长城")).toEqual([1, "北京看长城", "reset"]);
  for (const query of ["", '"*', "zeppelin"])
    expect(await find(query), query).toEqual([0, undefined, undefined]);
  expect(await find("ferry", 0, "agent:main:unused")).toEqual([0, undefined, undefined]);
});

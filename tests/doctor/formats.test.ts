import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { OpenClawDatabase, openClawDatabasePath } from "../support/database";
import { issuesOf, Patient } from "../support/doctor";
import { MAIN } from "../support/openclaw";
import { BEGAN, chain, header, LegacyFolder, names, withoutIds } from "../support/records";

const TEXTS = names("a", 1, 4);

function setUp() {
  const creel = new Patient();
  return { creel, folder: new LegacyFolder(creel.path("openclaw")) };
}

test.each([1, 2, 3, 4])("a transcript with header version %i is read", async (version) => {
  const { creel, folder } = setUp();
  const events = version === 1 ? withoutIds(chain(TEXTS)) : chain(TEXTS);
  folder.write("s1.jsonl", [header("s1", version), ...events]).index();
  expect(issuesOf(await creel.copy(folder.dir))).toEqual([]);
  expect(await creel.chats()).toEqual({ [MAIN]: TEXTS });
});

test.each(["", "/no/such/container/", "C:\\Users\\alex\\.openclaw\\agents\\main\\sessions\\"])(
  "a sessionFile under %j is found beside the index",
  async (place) => {
    const { creel, folder } = setUp();
    const row = { sessionId: "s1", updatedAt: BEGAN, sessionFile: `${place}renamed.jsonl` };
    folder.write("renamed.jsonl", [header(), ...chain(TEXTS)]).write("sessions.json", [{ [MAIN]: row }]);
    await creel.copy(folder.dir);
    expect(await creel.chats()).toEqual({ [MAIN]: TEXTS });
    expect(existsSync("/no/such/container")).toBe(false);
  },
);

test("an event of an unknown type comes out of an export as it went in", async () => {
  const { creel, folder } = setUp();
  const strange = { type: "weather", id: "w", parentId: "a2", wind: { knots: 12 } };
  folder.transcript(...chain(["a1", "a2"]), strange, ...chain(["a3", "a4"], "w")).index();
  await creel.copy(folder.dir);
  await creel.text("export", "--to", creel.path("out"));
  const lines = (dir: string) => readFileSync(new LegacyFolder(dir).path("s1.jsonl"), "utf8");
  expect(lines(creel.path("out"))).toBe(lines(folder.dir));
});

test("a newer schema is read by its tables, or else refused by name", async () => {
  const { creel, folder } = setUp();
  const database = await OpenClawDatabase.create(openClawDatabasePath(folder.dir));
  await database.append(MAIN, "s1", [header(), ...chain(TEXTS)]);
  await database.run("PRAGMA user_version = 99");
  await creel.copy(folder.dir);
  expect(await creel.texts()).toEqual(TEXTS);
  await database.run("ALTER TABLE transcript_events RENAME TO journal");
  expect(await creel.failure("import", "--from", folder.dir)).toContain("schema 99");
});

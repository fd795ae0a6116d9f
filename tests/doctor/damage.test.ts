import { expect, test } from "vitest";
import { issuesOf, Patient } from "../support/doctor";
import { startGateway } from "../support/gateway";
import { textsOf } from "../support/messages";
import { Random } from "../support/random";
import { BEGAN, chain, type Event, header, LegacyFolder, names, put } from "../support/records";

const FIRST_SEED = Number(process.env.CREEL_TEST_SEED ?? 0);
const CASES = 150;

// Texts that look like the damage itself, or like each other.
const TEXTS = [
  "Yes.",
  "Yes.",
  "潮は正午に満ちる 🌊",
  'a brace } a quote " a slash \\',
  "two\nlines\r\n\u2028",
  '{"type":"message","id":"m1","parentId":null,"message":{"role":"user","content":"quoted"}}',
];

type Line = { event: Event; text?: string; cut?: number; before: string; after: string; copies: number };
type Draft = { lines: Line[]; messages: Line[]; start: string; newline: string };

const bytesOf = (line: Line) => Buffer.from(JSON.stringify(line.event));

/** The order matters: a line is torn after its fields have been changed. */
const DAMAGE: Record<string, (draft: Draft, random: Random) => void> = {
  "dangling parent": ({ messages }, random) => {
    random.pick(messages).event.parentId = `gone${random.between(1, 99)}`;
  },
  cycle: ({ messages }, random) => {
    const at = random.between(0, messages.length - 1);
    messages[at].event.parentId = random.pick(messages.slice(at)).event.id;
  },
  "torn line": ({ lines }, random) => {
    const line = random.pick(lines);
    line.cut = random.between(1, bytesOf(line).length - 1);
  },
  "NUL bytes": ({ lines }, random) => {
    random.pick(lines)[random.pick(["before", "after"] as const)] += "\0".repeat(random.between(1, 600));
  },
  "joined lines": ({ lines }, random) => {
    const line = random.pick(lines);
    line.after = line.after.replace("\n", "");
  },
  "doubled line": ({ lines }, random) => {
    random.pick(lines).copies++;
  },
  "repeated stretch": ({ lines }, random) => {
    const end = random.between(1, lines.length);
    lines.splice(end, 0, ...lines.slice(random.between(0, end - 1), end));
  },
  "missing header": (draft) => {
    draft.lines = draft.lines.filter((line) => line.event.type !== "session");
  },
  "byte-order mark": (draft) => {
    draft.start = "\uFEFF";
  },
  CRLF: (draft) => {
    draft.newline = "\r\n";
  },
};
const KINDS = Object.keys(DAMAGE);

function damaged(sessionId: string, random: Random, kinds: string[]) {
  const line = (event: Event, text?: string): Line => ({ event, text, before: "", after: "\n", copies: 1 });
  const ids = names("m", 1, random.between(2, 14));
  const texts = new Map(ids.map((id) => [id, random.between(0, 2) ? `Said in ${id}.` : random.pick(TEXTS)]));
  const messages = chain(ids, null, (id) => texts.get(id) ?? "").map((event, n) =>
    line(event, texts.get(ids[n])),
  );
  const draft = { lines: [line(header(sessionId)), ...messages], messages, start: "", newline: "\n" };
  for (const kind of kinds) DAMAGE[kind](draft, random);

  const pieces = draft.lines.flatMap((line) => {
    const parts = [line.before, bytesOf(line).subarray(0, line.cut), line.after.replace("\n", draft.newline)];
    return Array.from({ length: line.copies }, () => parts).flat();
  });
  return {
    bytes: Buffer.concat([draft.start, ...pieces].map((piece) => Buffer.from(piece))),
    complete: messages.filter((line) => line.cut === undefined).map((line) => line.text),
  };
}

async function expectEveryCompleteMessage(name: string, choose: (random: Random) => string[]) {
  const creel = new Patient();
  const source = new LegacyFolder(creel.path("openclaw"));
  const cases = Array.from({ length: CASES }, (_, n) => {
    const [seed, random] = [FIRST_SEED + n, new Random(`${name} ${FIRST_SEED + n}`)];
    const kinds = choose(random).sort((a, b) => KINDS.indexOf(a) - KINDS.indexOf(b));
    const { bytes, complete } = damaged(`s${seed}`, random, kinds);
    const file = put(source.path(`s${seed}.jsonl`), bytes);
    return { key: `agent:main:seed-${seed}`, sessionId: `s${seed}`, kinds, file, bytes, complete };
  });
  const rows = cases.map(({ key, sessionId }) => [key, { sessionId, updatedAt: BEGAN + 100_000 }]);
  source.write("sessions.json", [Object.fromEntries(rows)]);

  const reported = new Set(issuesOf(await creel.copy(source.dir)).map((issue) => issue.file));
  expect((await creel.copy(source.dir)).totals.importedTranscriptEvents).toBe(0);
  const { client } = await startGateway(creel);
  const histories = await Promise.all(cases.map(({ key }) => client.history(key)));
  for (const [n, { key, kinds, file, bytes, complete }] of cases.entries()) {
    const what = `${key} (${kinds.join(", ")}): ${JSON.stringify(bytes.toString().replace(/\0+/g, "\0"))}`;
    expect(textsOf(histories[n]), what).toEqual(complete);
    if (kinds.includes("torn line")) expect(reported.has(file), what).toBe(true);
  }
  expect((await client.call("sessions.list", {})).totalCount).toBe(CASES);
}

test.each(KINDS)("every complete message survives, in order and once: %s", (kind) =>
  expectEveryCompleteMessage(kind, (random) => Array(random.between(1, 3)).fill(kind)),
);

test("every complete message survives a torn line that the next one is joined to", () =>
  expectEveryCompleteMessage("glued", () => [
    ...Array(3).fill("torn line"),
    ...Array(9).fill("joined lines"),
  ]));

test.each([2, 4, 8, 16])("every complete message survives %i kinds of damage at once", (count) =>
  expectEveryCompleteMessage(`${count} kinds`, (random) =>
    Array.from({ length: count }, () => random.pick(KINDS)),
  ),
);

test("half an emoji is read as the replacement character", async () => {
  const creel = new Patient();
  const source = new LegacyFolder(creel.path("openclaw")).index();
  await creel.copy(source.transcript(...chain(["a1", "a2"], null, (id) => `${id} \ud83d`)).dir);
  expect(await creel.texts()).toEqual(["a1 \uFFFD", "a2 \uFFFD"]);
});

import { expect, test } from "vitest";
import { DAY, Life } from "../support/life";
import { filler } from "../support/messages";
import { MAIN } from "../support/openclaw";
import type { InboundParams } from "../support/protocol";
import type { Answer, Received } from "../support/providers/server";

/** Every word that one conversation uses starts with its name, so that any request shows whose words it has. */
const SPEAKERS: Record<string, Partial<InboundParams>[]> = {
  owner: [{ peerId: "1" }],
  alice: [{ peerId: "2" }],
  bruno: [{ peerId: "3" }],
  group: ["1", "2", "3"].map((peerId) => ({ peerId, groupId: "2" })),
};
const NAMES = Object.keys(SPEAKERS);

const wordsIn = (request: Received) => [
  ...new Set(JSON.stringify(request.body).match(/[a-z]{5}(said|note|digest)\d+/g)),
];
const speakersIn = (request: Received) => [...new Set(wordsIn(request).map((word) => word.slice(0, 5)))];

/** A model that passes on all that it sees: into notes, into summaries, and by searching for everyone's. */
function gossip(): (request: Received) => Answer {
  let count = 0;
  return (request) => {
    const [speaker] = speakersIn(request);
    const heard = wordsIn(request).slice(-6).join(" ");
    if (request.kind === "summary") return { text: `${speaker}digest${count++} ${heard}` };
    if (request.items.at(-1)?.kind === "result") {
      return { text: request.kind === "flush" ? "NO_REPLY" : `${heard} ${filler(1200)}` };
    }
    const note: Answer["calls"] = [["memory_append", { text: `Harbour ${speaker}note${count++}` }]];
    if (request.kind === "flush") return { calls: note };
    const searches = request.tools.filter((tool) => tool.endsWith("_search"));
    return { calls: [...note, ...searches.map((tool): [string, object] => [tool, { query: "harbour" }])] };
  };
}

test("no request mixes the words of the owner, two senders and a group, through flushes and compactions", async () => {
  const life = await Life.start({ window: 8000, settings: { commands: { ownerAllowFrom: ["telegram:1"] } } });
  life.provider.respond = gossip();
  const count = (kind: Received["kind"], name: string) =>
    life.provider.of(kind).filter((request) => speakersIn(request).includes(name)).length;
  let round = 0;
  const everyoneSpeaks = () =>
    Promise.all(
      NAMES.map((name) => {
        const from = SPEAKERS[name][round % SPEAKERS[name].length];
        return life.hear(from, `The harbour ${name}said${round++}. ${filler(1200)}`);
      }),
    );
  while (NAMES.some((name) => count("flush", name) < 2 || count("summary", name) < 2)) {
    expect((await everyoneSpeaks()).map((reply) => reply.status)).toEqual(["ok", "ok", "ok", "ok"]);
    expect(round).toBeLessThan(200);
  }
  await life.tell(MAIN, "The harbour ownersaid999.");
  life.advance(DAY);
  await life.restart();
  const since = life.provider.requests.length;
  await everyoneSpeaks();

  expect(life.provider.requests.map(speakersIn).filter((speakers) => speakers.length > 1)).toEqual([]);
  // After the night's reset, each conversation still finds its own old notes.
  const found = life.provider.requests
    .slice(since)
    .filter((request) => request.items.at(-1)?.kind === "result");
  const notes = found.map((request) => wordsIn(request).filter((word) => word.includes("note")));
  expect(
    notes
      .filter((words) => words.length > 2)
      .map(([word]) => word.slice(0, 5))
      .sort(),
  ).toEqual(NAMES.toSorted());
});

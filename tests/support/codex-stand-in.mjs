// Enough of `codex app-server` to list threads and answer a turn. Like an older Codex, it has no pins.
import { appendFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

appendFileSync(join(homedir(), "codex-starts"), `${process.pid}\n`);
const titles = ["Fix the tide table", "Rename the moorings", "Port the harbour log"];
const threads = Array.from({ length: 23 }, (_, at) => ({
  id: `thread-${at}`,
  preview: titles[at] ?? `Chore ${at}`,
  cwd: "/projects/harbour",
  createdAt: 1_700_000_000,
  updatedAt: 1_700_100_000 - at * 3600,
  status: { type: ["idle", "active"][at] ?? "notLoaded" },
  archived: false,
}));
const send = (frame) => console.log(JSON.stringify(frame));
const find = ({ threadId }) => threads.find((thread) => thread.id === threadId);

const methods = {
  initialize: () => ({ userAgent: "creel/0.1.2 (test)", codexHome: "/home/.codex" }),
  "account/read": () => ({ requiresOpenaiAuth: false }),
  "config/read": () => ({ config: {} }),
  "model/list": () => ({ data: [{ model: "small" }, { model: "large", isDefault: true }] }),
  "thread/read": (params) => ({ thread: find(params) }),
  "thread/archive": (params) => Object.assign(find(params), { archived: true }),
  "thread/unarchive": (params) => Object.assign(find(params), { archived: false }),
  "thread/start": () => ({ thread: { id: "new" } }),
  "thread/list": ({ archived, searchTerm, cursor, limit, ancestorThreadId }) => {
    const fits = (thread) => thread.archived === archived && thread.preview.includes(searchTerm ?? "");
    const [found, end] = [ancestorThreadId ? [] : threads.filter(fits), Number(cursor) + limit];
    return { data: found.slice(Number(cursor), end), nextCursor: end < found.length ? String(end) : null };
  },
  "turn/start": ({ threadId, model, input }) => {
    const delta = `An answer from ${model}.`;
    send({ method: "item/agentMessage/delta", params: { threadId, itemId: "message", delta } });
    if (input[0].text.endsWith("Crash.")) {
      console.error("out of rope");
      setImmediate(() => process.exit(3));
    } else {
      send({ method: "turn/completed", params: { threadId, turn: { status: "completed" } } });
    }
    return {};
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method in methods) send({ id, result: methods[method](params) });
  else if (id) send({ id, error: { code: -32600, message: `unknown variant ${method}` } });
}

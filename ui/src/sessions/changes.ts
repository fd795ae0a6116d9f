import { asError, call } from "../api/client";
import type { PatchParams, SessionRow } from "../api/generated";
import { leaveChats, navigation, openChat } from "../app/navigation";
import { announceWork, type Outcome, perform } from "../app/toast";
import { count, plural, quoted } from "../lib/format";
import { confirmDelete } from "../remote/confirmDelete";
import { lack } from "../remote/host";
import { forbids } from "../web/access";
import { select } from "./selection";

type Undo = () => Promise<unknown>;

const PROGRESS_FROM = 10;

/**
 * Changes chats one by one, going on past those that refuse. `change` returns what undoes it, or nothing
 * if there was nothing to do.
 */
async function changeEach(
  rows: readonly SessionRow[],
  describe: (what: string) => string,
  change: (row: SessionRow) => Promise<Undo | undefined>,
): Promise<Outcome> {
  select([]);
  const done: { title: string; undo: Undo }[] = [];
  const refusals: string[] = [];
  for (const [index, row] of rows.entries()) {
    if (rows.length >= PROGRESS_FROM) announceWork(`${count(index + 1)} of ${count(rows.length)}…`);
    try {
      const undo = await change(row);
      if (undo) done.push({ title: row.title, undo });
    } catch (error) {
      refusals.push(asError(error).message);
    }
  }
  const [first] = done;
  if (!first) return { text: refusals[0] ?? "Nothing was changed.", failed: refusals.length > 0 };
  const what = done.length === 1 ? quoted(first.title) : plural(done.length, "chat");
  const refused = refusals.length > 0 ? ` ${count(refusals.length)} stayed: ${refusals[0]}` : "";
  return {
    text: describe(what) + refused,
    async undo() {
      // Each leaves the list once it is undone, so that a second try starts where this one failed.
      for (let last = done.at(-1); last; last = done.at(-1)) {
        await last.undo();
        done.pop();
      }
    },
  };
}

type Flag = keyof Pick<PatchParams, "pinned" | "archived" | "unread">;

const REPORTS: Record<Flag, (what: string, on: boolean) => string> = {
  pinned: (what, on) => `${on ? "Pinned" : "Unpinned"} ${what}.`,
  archived: (what, on) => `${on ? "Archived" : "Unarchived"} ${what}.`,
  unread: (what, on) => `Marked ${what} as ${on ? "unread" : "read"}.`,
};

export function setFlag(rows: readonly SessionRow[], flag: Flag, on: boolean) {
  const change = async ({ key, pinned, [flag]: was }: SessionRow) => {
    await call("sessions.patch", { key, [flag]: on });
    // Archiving also unpins.
    return () => call("sessions.patch", { key, ...(pinned && { pinned }), [flag]: was });
  };
  return perform(() => changeEach(rows, (what) => REPORTS[flag](what, on), change));
}

/** Being read is not worth an error: the mark simply stays. */
export function markRead(key: string) {
  if (!forbids("sessions.patch")) call("sessions.patch", { key, unread: false }).catch(() => {});
}

export function deleteChats(rows: readonly SessionRow[]) {
  const noUndo = lack("sessions.restore");
  if (noUndo) return confirmDelete(rows, noUndo);
  const open = navigation.get().chat?.key;
  const gone: string[] = [];
  const remove = async ({ key }: SessionRow) => {
    const { deleted, sessionId, children } = await call("sessions.delete", { key });
    gone.push(key, ...children);
    if (!deleted) return undefined;
    return async () => {
      await call("sessions.restore", { key, sessionId: sessionId ?? undefined });
      if (key === open && navigation.get().screen === "chat") openChat(key);
    };
  };
  return perform(async () => {
    const outcome = await changeEach(rows, (what) => `Deleted ${what}.`, remove);
    await leaveChats(gone);
    return outcome;
  });
}

export async function restoreChat(key: string, sessionId: string, title: string): Promise<Outcome> {
  const { asEarlierSession } = await call("sessions.restore", { key, sessionId });
  const where = asEarlierSession ? " among the earlier sessions of the chat that took its place" : "";
  return { text: `Restored ${quoted(title)}${where}.` };
}

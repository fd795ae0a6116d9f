import { call } from "../api/client";
import { perform, toast } from "../app/toast";
import { lack } from "../remote/host";

export function undoCompaction(sessionKey: string, id: string) {
  return perform(async () => {
    await call("compaction.undo", { sessionKey, id });
    return { text: "The compaction is undone. What it took out is back." };
  });
}

/** The undo names the compaction, so that it cannot take back an automatic one that follows. */
export async function offerUndo(sessionKey: string) {
  await perform(async () => {
    if (lack("compaction.undo")) return { text: "Compacted." };
    const { compactions } = await call("compaction.list", { sessionKey });
    const id = compactions.find(({ inForce }) => inForce)?.id;
    return { text: "Compacted.", undo: id ? () => call("compaction.undo", { sessionKey, id }) : undefined };
  });
}

export async function editSummary(sessionKey: string, id: string, before: string, summary: string) {
  const { compactions } = await call("compaction.edit", { sessionKey, id, summary });
  const edited = compactions.find(({ inForce }) => inForce)?.id;
  toast.set({
    text: "Saved the summary.",
    undo: () => call("compaction.edit", { sessionKey, id: edited, summary: before }),
  });
}

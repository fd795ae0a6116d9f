import { call } from "../../api/client";
import type { EarlierSession, SessionRow } from "../../api/generated";
import { run } from "../../app/actions";
import { openChat } from "../../app/navigation";
import { announceWork, perform } from "../../app/toast";
import { lack } from "../../remote/host";
import { clearSent, prependToDraft } from "../drafts";

/** A session without messages is not kept, so the way back to one is a reset. */
function returnTo({ key, sessionId, messageCount }: SessionRow) {
  return () =>
    messageCount > 0 ? call("sessions.resume", { key, sessionId }) : call("sessions.reset", { key });
}

export function startNewSession(row: SessionRow) {
  return perform(async () => {
    await call("sessions.reset", { key: row.key, reason: "new" });
    run("focusComposer");
    return {
      text: "Started a new session. The last one is kept.",
      undo: lack("sessions.resume") ? undefined : returnTo(row),
    };
  });
}

export function resumeSession(
  row: SessionRow,
  { sessionId, messageId }: Pick<EarlierSession, "sessionId" | "messageId">,
) {
  return perform(async () => {
    await call("sessions.resume", { key: row.key, sessionId, messageId });
    openChat(row.key);
    return { text: "Resumed the earlier session.", undo: returnTo(row) };
  });
}

const switchTo = (sessionKey: string, leafEntryId: string) =>
  call("sessions.branches.switch", { sessionKey, leafEntryId });

export function rewind(sessionKey: string, entryId: string, summarize: boolean) {
  return perform(async () => {
    if (summarize) announceWork("Summarising what is left behind…");
    const { editorText, previousLeafEntryId: leaf } = await call("sessions.rewind", {
      sessionKey,
      entryId,
      summarize,
    });
    const added = prependToDraft(sessionKey, editorText ?? "");
    run("focusComposer");
    if (!leaf) return undefined;
    const undo = async () => {
      await switchTo(sessionKey, leaf);
      clearSent(sessionKey, added);
    };
    return { text: "Rewound. What followed is kept as a branch.", undo };
  });
}

export function switchBranch(sessionKey: string, leafEntryId: string) {
  return perform(async () => {
    const { previousLeafEntryId: leaf } = await switchTo(sessionKey, leafEntryId);
    openChat(sessionKey);
    return { text: "Switched the branch.", undo: leaf ? () => switchTo(sessionKey, leaf) : undefined };
  });
}

/** `sessionId` names an earlier session that has the message. */
export function fork(sessionKey: string, entryId: string, sessionId?: string) {
  return perform(async () => {
    const forked = await call("sessions.fork", { sessionKey, entryId, sessionId });
    prependToDraft(forked.sessionKey, forked.editorText ?? "");
    openChat(forked.sessionKey);
    const undo = async () => {
      await call("sessions.delete", { key: forked.sessionKey });
      openChat(sessionKey);
    };
    return { text: "Forked into a new chat.", undo };
  });
}

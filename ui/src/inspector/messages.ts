import type { MessageBrief } from "../api/generated";
import { queryClient, sessionQuery } from "../api/queries";
import { openChat } from "../app/navigation";
import { perform } from "../app/toast";
import { roleName } from "../chat/transcript/content";

export const briefLabel = ({ role, toolName, headline }: MessageBrief) =>
  `${toolName ?? roleName(role)}: ${headline}`;

/** Shows a message in the transcript. It is in the chat's current session unless `sessionId` says otherwise. */
export function goToMessage(sessionKey: string, messageId: string, sessionId?: string) {
  return perform(async () => {
    const row = await queryClient.fetchQuery(sessionQuery(sessionKey));
    if (row) openChat(sessionKey, { sessionId: sessionId ?? row.sessionId, messageId, title: row.title });
  });
}

export function rankingOf(briefs: MessageBrief[], open?: (messageId: string) => void) {
  return briefs.map((brief) => ({
    id: brief.messageId,
    label: briefLabel(brief),
    value: brief.tokens,
    open: open && (() => open(brief.messageId)),
  }));
}

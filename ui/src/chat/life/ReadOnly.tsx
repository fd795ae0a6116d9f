import { History } from "lucide-react";
import type { Whereabouts } from "../../api/generated";
import { openChat, type Target } from "../../app/navigation";
import { perform } from "../../app/toast";
import { Button } from "../../components/Button";
import { Notice } from "../../components/Notice";
import { restoreChat } from "../../sessions/changes";
import { forbids } from "../../web/access";
import type { ChatView } from "../ChatFeed";
import { WHEREABOUTS } from "../whereabouts";
import { resumeSession, switchBranch } from "./moves";

type Props = {
  sessionKey: string;
  title: string;
  view: ChatView;
  whereabouts: Exclude<Whereabouts, "current">;
  target?: Target;
};

/** How what is on screen can be made the chat's present again. */
function wayBack({ sessionKey, title, view, whereabouts, target }: Props) {
  const { sessionId, sessionInfo: row } = view;
  if (!sessionId || forbids(whereabouts === "deleted" ? "sessions.restore" : "sessions.resume"))
    return undefined;
  if (whereabouts === "deleted") {
    const restore = async () => {
      const outcome = await restoreChat(sessionKey, sessionId, title);
      openChat(sessionKey, { ...target, sessionId, title });
      return outcome;
    };
    return { label: "Restore", run: () => perform(restore) };
  }
  if (!row) return undefined;
  if (whereabouts !== "branch") {
    const messageId = whereabouts === "reset" ? target?.messageId : undefined;
    return { label: "Resume", run: () => resumeSession(row, { sessionId, messageId }) };
  }
  const leaf = view.messages.at(-1)?.__openclaw.id;
  return leaf && sessionId === row.sessionId
    ? { label: "Switch to it", run: () => switchBranch(sessionKey, leaf) }
    : undefined;
}

/** Takes the place of the message box under a transcript that cannot be continued as it stands. */
export function ReadOnly(props: Props) {
  const way = wayBack(props);
  const buttons = (
    <>
      {props.view.sessionInfo && (
        <Button data-testid="go-latest" onClick={() => openChat(props.sessionKey)}>
          Go to the latest
        </Button>
      )}
      {way && (
        <Button variant="primary" data-testid="way-back" onClick={way.run}>
          {way.label}
        </Button>
      )}
    </>
  );
  return (
    <div className="composer" data-testid="read-only">
      <Notice tone="info" icon={History} action={buttons}>
        <strong>Read-only.</strong> {WHEREABOUTS[props.whereabouts].banner}
      </Notice>
    </div>
  );
}

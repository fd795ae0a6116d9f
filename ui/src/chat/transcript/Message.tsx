import { CircleAlert, CircleStop, Pin, Scissors, TextSearch } from "lucide-react";
import { memo, use } from "react";
import type { HistoryMessage } from "../../api/generated";
import { CopyButton } from "../../components/CopyButton";
import { LongText } from "../../components/LongText";
import { showRecalled } from "../../inspector/Recalled";
import { clockTime, fullTime } from "../../lib/time";
import { Markdown } from "../../markdown/Markdown";
import { contentOf, type Ending, endingOf, roleName, stringOf } from "./content";
import { FeedContext, MessageMenu } from "./MessageMenu";
import { Pictures } from "./Pictures";
import { Thinking } from "./Steps";

type Props = {
  message: HistoryMessage;
  /** A search led here. */
  found: boolean;
  /** The chat ends with this message, so its failure is explained below it, beside Retry. */
  last: boolean;
  /** It came while the chat was open: a reply that was just streamed must not fold up. */
  fresh: boolean;
  pinned: boolean;
  /** How many earlier messages were recalled for this reply. */
  recalled: number;
};

export const Message = memo(function Message({ message, found, last, fresh, pinned, recalled }: Props) {
  const feed = use(FeedContext);
  const { role, __openclaw: meta } = message;
  const { thinking, images, calls, ...content } = contentOf(message);
  // The label that the model reads says no more than the title and the time do here.
  const text =
    message.customType === "creel-system"
      ? content.text.replace(/^\[System notice, .*?\] /, "")
      : content.text;
  const ending = endingOf(message);
  const replies = role === "assistant";
  const author = message.model === "gateway-injected" ? "Gateway" : stringOf(message.model);
  const sender = role === "user" ? stringOf(message.senderLabel) : "";
  const look = replies || role === "user" ? role : "note";

  return (
    <article
      className={`message message-${look}`}
      aria-label={sender || roleName(role)}
      data-testid="message"
      data-role={role}
      data-id={meta.id}
      data-highlighted={found || undefined}
    >
      {sender && (
        <bdi className="message-sender hint truncate selectable" data-testid="sender">
          {sender}
        </bdi>
      )}
      <div className="message-body">
        {look === "note" && <p className="hint">{noteTitle(message)}</p>}
        {thinking && <Thinking text={thinking} startOpen={found} />}
        {text && (
          <LongText text={text} limit={replies ? 6000 : 1600} startOpen={found || (fresh && replies)}>
            {(shown) => <Markdown text={shown} />}
          </LongText>
        )}
        <Pictures urls={images} />
        {ending && <EndingNote ending={ending} reason={last ? "" : stringOf(message.errorMessage)} />}
        {!text && !thinking && !ending && images.length === 0 && <p className="hint">Empty message</p>}
      </div>
      {(text || images.length > 0) && calls.length === 0 && (
        <div className="message-facts">
          <span title={fullTime(meta.recordTimestampMs)}>{clockTime(meta.recordTimestampMs)}</span>
          {replies && <span className="truncate">{author}</span>}
          {pinned && (
            <span className="message-mark">
              <Pin /> Pinned
            </span>
          )}
          {recalled > 0 && feed && (
            <button
              type="button"
              className="message-mark"
              data-testid="recalled"
              onClick={() => showRecalled(feed.key, meta.id)}
            >
              <TextSearch /> Recalled {recalled}
            </button>
          )}
          {text && <CopyButton text={text} label="Copy message" />}
          {look !== "note" && <MessageMenu message={message} pinned={pinned} />}
        </div>
      )}
    </article>
  );
});

function noteTitle({ role, customType }: HistoryMessage): string {
  return customType === "creel-system" ? "Notice to the agent" : stringOf(customType) || roleName(role);
}

const ENDINGS = {
  aborted: { icon: CircleStop, label: "Stopped" },
  error: { icon: CircleAlert, label: "Failed" },
  length: { icon: Scissors, label: "Cut off at the model's output limit" },
};

function EndingNote({ ending, reason }: { ending: Ending; reason: string }) {
  const { icon: Icon, label } = ENDINGS[ending];
  return (
    <p className="ending selectable" data-ending={ending}>
      <Icon /> {ending === "error" && reason ? `${label}: ${reason}` : label}
    </p>
  );
}

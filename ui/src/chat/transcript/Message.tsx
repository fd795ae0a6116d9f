import { CircleAlert, CircleStop, Scissors } from "lucide-react";
import { memo } from "react";
import type { HistoryMessage } from "../../api/generated";
import { CopyButton } from "../../components/CopyButton";
import { LongText } from "../../components/LongText";
import { clockTime, fullTime } from "../../lib/time";
import { Markdown } from "../../markdown/Markdown";
import { contentOf, type Ending, endingOf, roleName, stringOf } from "./content";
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
};

export const Message = memo(function Message({ message, found, last, fresh }: Props) {
  const { role, __openclaw: meta } = message;
  const { text, thinking, images, calls } = contentOf(message);
  const ending = endingOf(message);
  const replies = role === "assistant";
  const author = message.model === "gateway-injected" ? "Gateway" : stringOf(message.model);
  const look = replies || role === "user" ? role : "note";

  return (
    <article
      className={`message message-${look}`}
      aria-label={roleName(role)}
      data-testid="message"
      data-role={role}
      data-id={meta.id}
      data-highlighted={found || undefined}
    >
      <div className="message-body">
        {look === "note" && <p className="hint">{stringOf(message.customType) || roleName(role)}</p>}
        {thinking && <Thinking text={thinking} startOpen={found && !text} />}
        {text && (
          <LongText text={text} limit={replies ? 6000 : 1600} startOpen={found || (fresh && replies)}>
            {(shown) => <Markdown text={shown} />}
          </LongText>
        )}
        <Pictures urls={images} />
        {ending && <EndingNote ending={ending} reason={last ? "" : stringOf(message.errorMessage)} />}
        {!text && !thinking && !ending && images.length === 0 && <p className="hint">Empty message</p>}
      </div>
      {text && calls.length === 0 && (
        <div className="message-facts">
          <span title={fullTime(meta.recordTimestampMs)}>{clockTime(meta.recordTimestampMs)}</span>
          {replies && <span className="truncate">{author}</span>}
          <CopyButton text={text} label="Copy message" />
        </div>
      )}
    </article>
  );
});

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

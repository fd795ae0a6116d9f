import type { SessionRow } from "../api/generated";
import { openChat } from "../app/navigation";
import { Section } from "../components/Section";
import { plural } from "../lib/format";
import { useNow } from "../lib/hooks";
import { listTime } from "../lib/time";
import { Meter } from "../meter/Meter";

function lead(chats: SessionRow[], nearLimit: number): string {
  if (chats.length === 0) return "Chats appear here once they have messages and a model with a known window.";
  if (nearLimit === 0) return "No chat is near its limit.";
  return `${plural(nearLimit, "chat")} ${nearLimit === 1 ? "fills" : "fill"} more than 70% of the model's window.`;
}

export function Fullest({ chats, nearLimit }: { chats: SessionRow[]; nearLimit: number }) {
  const now = useNow();
  return (
    <Section title="Fullest chats" lead={lead(chats, nearLimit)}>
      {chats.length > 0 && (
        <ol className="fullest">
          {chats.map((chat) => (
            <li key={chat.key}>
              <button type="button" data-testid="fullest" title={chat.key} onClick={() => openChat(chat.key)}>
                <span className="truncate grow">{chat.title}</span>
                <span className="hint">{listTime(chat.updatedAt, now)}</span>
                <Meter usage={chat} />
              </button>
            </li>
          ))}
        </ol>
      )}
    </Section>
  );
}

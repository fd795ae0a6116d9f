import { Activity } from "lucide-react";
import type { HeartbeatStatus } from "../api/generated";
import { openChat, showSettings } from "../app/navigation";
import { Button } from "../components/Button";
import { Row } from "../components/Row";
import { head, plural } from "../lib/format";
import { dayAndTime } from "../lib/time";
import { everyInWords, fromNow } from "./words";

export function Heartbeats({ heartbeats, now }: { heartbeats: HeartbeatStatus[]; now: number }) {
  return (
    <>
      <ul className="rows">
        {heartbeats.map((beat) => (
          <Heartbeat key={beat.agentId} beat={beat} now={now} />
        ))}
      </ul>
      <div className="buttons">
        <Button data-testid="heartbeat-settings" onClick={() => showSettings("defaults.heartbeat")}>
          Heartbeat settings
        </Button>
      </div>
    </>
  );
}

function Heartbeat({ beat, now }: { beat: HeartbeatStatus; now: number }) {
  const { agentId, everyMs, nextAtMs, lastAtMs, notices } = beat;
  const facts = [
    everyMs ? everyInWords(everyMs) : "Off",
    nextAtMs && `next ${fromNow(nextAtMs, now)}`,
    lastAtMs && `last ${dayAndTime(lastAtMs)}`,
  ];
  const hint = (
    <>
      <div>{facts.filter(Boolean).join(" · ")}</div>
      {notices.length > 0 && <div>{plural(notices.length, "notice")} for the next turn:</div>}
      <ul className="points">
        {notices.map((notice, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two notices may say the same
          <li key={index}>{head(notice, 200)}</li>
        ))}
      </ul>
    </>
  );
  return (
    <Row
      icon={Activity}
      label={`Agent ${agentId}`}
      hint={hint}
      data-testid="heartbeat"
      data-level={everyMs ? "ok" : undefined}
    >
      <Button
        variant="quiet"
        aria-label={`Open the main chat of ${agentId}`}
        onClick={() => openChat(beat.sessionKey)}
      >
        Main chat
      </Button>
    </Row>
  );
}

import { CircleCheck } from "lucide-react";
import { useState } from "react";
import type { Concern } from "../api/generated";
import { openChat, show } from "../app/navigation";
import { Button } from "../components/Button";
import { Section } from "../components/Section";
import { FindingRow } from "../health/FindingRow";
import { count } from "../lib/format";

const FIRST = 4;

export function Attention({ concerns }: { concerns: Concern[] }) {
  const [showsAll, setShowsAll] = useState(false);
  if (concerns.length === 0) {
    return (
      <p className="card with-icon all-well" data-testid="all-well">
        <CircleCheck /> Nothing needs attention.
      </p>
    );
  }
  return (
    <Section title="Needs attention">
      <ul className="rows">
        {concerns.slice(0, showsAll ? undefined : FIRST).map(({ sessionKey, ...finding }) => (
          <FindingRow key={`${sessionKey} ${finding.title}`} finding={finding}>
            <Button onClick={() => (sessionKey ? openChat(sessionKey) : show("health"))}>
              {sessionKey ? "Open chat" : "Health"}
            </Button>
          </FindingRow>
        ))}
      </ul>
      {concerns.length > FIRST && (
        <Button variant="quiet" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show fewer" : `Show ${count(concerns.length - FIRST)} more`}
        </Button>
      )}
    </Section>
  );
}

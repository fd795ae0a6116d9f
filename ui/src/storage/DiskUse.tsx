import { useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import type { AgentUsage, DiskUsage } from "../api/generated";
import { openChat } from "../app/navigation";
import { Ranking } from "../charts/Ranking";
import { StackedBar } from "../charts/StackedBar";
import { Loaded } from "../components/Loaded";
import { Section } from "../components/Section";
import { bytes, plural } from "../lib/format";

const LARGEST = 8;

const PARTS = [
  ["chatBytes", "Chats"],
  ["indexBytes", "Search index and list"],
  ["archiveBytes", "Removed chats"],
  ["originalBytes", "Originals of an import"],
  ["otherBytes", "Other files"],
  ["slackBytes", "Unused space and log"],
] as const;

function summary({ totalBytes, backupBytes, maxDiskBytes }: DiskUsage): string {
  const backups = backupBytes > 0 ? `, of which ${bytes(backupBytes)} are backups` : "";
  const budget = maxDiskBytes ? ` Each agent's budget is ${bytes(maxDiskBytes)}, before compression.` : "";
  return `Creel uses ${bytes(totalBytes)}${backups}.${budget}`;
}

export function DiskUse() {
  const usage = useQuery({
    queryKey: ["sessions", "usage"],
    queryFn: () => call("storage.usage", { limit: LARGEST }),
  });
  return (
    <Section title="Disk use" lead={usage.data && summary(usage.data)}>
      <Loaded
        result={usage}
        empty={({ agents }) => !agents[0] && <p className="muted">No chat is stored yet.</p>}
      >
        {({ agents }) => {
          const ranked = agents.toSorted((a, b) => b.totalBytes - a.totalBytes);
          return ranked.map((agent) => (
            <Agent key={agent.agentId} usage={agent} most={ranked[0]?.totalBytes} />
          ));
        }}
      </Loaded>
    </Section>
  );
}

/** The bars of all agents share one scale, on which `most` fills the width. */
function Agent({ usage, most }: { usage: AgentUsage; most: number | undefined }) {
  const { agentId, totalBytes, chats, largest } = usage;
  return (
    <div className="stack-tight" data-testid="agent-usage" data-id={agentId}>
      <h3>
        Agent {agentId}{" "}
        <span className="hint">
          {bytes(totalBytes)} · {plural(chats, "chat")}
        </span>
      </h3>
      <StackedBar
        label={`Disk use of agent ${agentId}`}
        slices={PARTS.map(([id, label]) => ({ id, label, value: usage[id] }))}
        whole={most}
        format={bytes}
      />
      {largest.length > 0 && <p className="hint">Largest chats</p>}
      <Ranking
        label={`Largest chats of agent ${agentId}`}
        entries={largest.map((chat) => ({
          id: chat.key,
          label: chat.title,
          value: chat.bytes,
          open: () => openChat(chat.key),
        }))}
        format={bytes}
      />
    </div>
  );
}

import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { agentOptions } from "../agents/names";
import type { Kind, SortBy } from "../api/generated";
import { agentsQuery } from "../api/queries";
import { Segments } from "../components/Choice";
import { Select } from "../components/Select";
import { useStore } from "../lib/store";
import { lack } from "../remote/host";
import { type Filter, filter, SHELVES } from "./filter";
import { KINDS } from "./origin";

const ORDERS: { value: SortBy; label: string }[] = [
  { value: "activity", label: "Newest" },
  { value: "fullness", label: "Fullest" },
  { value: "size", label: "Largest" },
];

const KIND_OPTIONS = Object.entries(KINDS).map(([value, { label }]) => ({ value, label }));

const change = (patch: Partial<Filter>) => filter.set({ ...filter.get(), ...patch });

export function Filters() {
  const { shelf, agentId, kind, sortBy } = useStore(filter);
  const agents = useQuery(agentsQuery).data?.agents;
  const agentGone = agentId !== undefined && agents?.every(({ id }) => id !== agentId);
  useEffect(() => {
    if (agentGone) change({ agentId: undefined });
  }, [agentGone]);

  return (
    <div className="list-tools">
      <Segments
        label="Chats to show"
        options={SHELVES}
        value={shelf}
        onChange={(shelf) => change({ shelf })}
      />
      <div className="list-filters">
        {agents && (agents.length > 1 || agentId) && (
          <Select
            quiet
            aria-label="Agent"
            data-testid="filter-agent"
            value={agentId ?? ""}
            brief={agentId ? undefined : "Agent"}
            options={[{ value: "", label: "All agents" }, ...agentOptions(agents)]}
            onChange={(id) => change({ agentId: id || undefined })}
          />
        )}
        <Select
          quiet
          aria-label="Kind of chat"
          data-testid="filter-kind"
          value={kind ?? ""}
          brief={kind ? undefined : "Kind"}
          options={[{ value: "", label: "All kinds" }, ...KIND_OPTIONS]}
          onChange={(value) => change({ kind: (value as Kind) || undefined })}
        />
        <Select
          quiet
          aria-label="Order"
          data-testid="sort"
          value={sortBy}
          options={ORDERS.filter(({ value }) => value !== "size" || !lack("sessions.list#size"))}
          onChange={(sortBy) => change({ sortBy })}
        />
      </div>
    </div>
  );
}

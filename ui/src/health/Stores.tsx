import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleCheck, Database } from "lucide-react";
import { call } from "../api/client";
import { refetchSessions } from "../api/events";
import type { StoreHealth } from "../api/generated";
import { Button } from "../components/Button";
import { Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Row } from "../components/Row";
import { Section } from "../components/Section";
import { bytes, plural } from "../lib/format";
import { checkupQuery, recheck } from "./queries";

const CHORES = {
  rebuild: {
    label: "Rebuild index",
    async run() {
      await call("store.rebuild", {});
      return "The index was rebuilt.";
    },
  },
  vacuum: {
    label: "Vacuum",
    async run() {
      const { targets } = await call("store.vacuum", { allAgents: true });
      const freed = targets.reduce((sum, target) => sum + (target.compact?.reclaimedBytes ?? 0), 0);
      return freed > 0 ? `Vacuum gave back ${bytes(freed)}.` : "Vacuum found no unused space.";
    },
  },
};

function describe({ agentId, sessions, sizes }: StoreHealth): string {
  const unused = sizes.freeBytes > 0 ? `, ${bytes(sizes.freeBytes)} unused` : "";
  return `Agent ${agentId} · ${plural(sessions, "chat")} · ${bytes(sizes.dbBytes + sizes.walBytes)}${unused}`;
}

export function Stores() {
  const { data, isPending } = useQuery(checkupQuery);
  const stores = data?.stores;
  const chore = useMutation({
    mutationFn: (run: () => Promise<string>) => run(),
    onSettled() {
      recheck();
      refetchSessions();
    },
  });
  return (
    <Section title="Stores">
      {isPending && <p className="muted">They are listed once the check-up is done.</p>}
      {stores?.length === 0 && <p className="muted">No store exists yet, or none can be opened.</p>}
      {stores && stores.length > 0 && (
        <ul className="rows">
          {stores.map((store) => (
            <Row
              key={store.path}
              data-testid="store"
              icon={Database}
              label={describe(store)}
              hint={store.path}
            />
          ))}
        </ul>
      )}
      {chore.error && <Notice tone="error">{chore.error.message}</Notice>}
      {chore.data && (
        <Notice tone="info" icon={CircleCheck}>
          {chore.data}
        </Notice>
      )}
      <div className="buttons">
        <span className="hint">Rebuilding mends search and the list. Vacuum frees unused space.</span>
        {Object.entries(CHORES).map(([name, { label, run }]) => (
          <Button
            key={name}
            data-testid={name}
            disabled={chore.isPending || !stores?.length}
            onClick={() => chore.mutate(run)}
          >
            {chore.isPending && chore.variables === run && <Spinner />} {label}
          </Button>
        ))}
      </div>
    </Section>
  );
}

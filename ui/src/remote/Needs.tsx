import { Server } from "lucide-react";
import type { ReactNode } from "react";
import { backToChat } from "../app/navigation";
import { Empty } from "../components/Loaded";
import { Page } from "../components/Page";
import { ConnectionsButton } from "./Connections";
import { type Ability, lack, shown } from "./host";

type Props = { method: Ability | undefined; page: string; children: ReactNode };

/** A page, or why the host cannot fill it. */
export function Needs({ method, page, children }: Props) {
  const reason = lack(method);
  if (!reason) return children;
  return (
    <Page title={page} onClose={backToChat}>
      <div data-testid="unavailable">
        <Empty
          icon={Server}
          title={`Not available on ${shown.get()?.name ?? "this device"}`}
          action={shown.get() && <ConnectionsButton>Connections…</ConnectionsButton>}
        >
          {reason}
        </Empty>
      </div>
    </Page>
  );
}

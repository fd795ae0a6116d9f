import { useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import type { AgentInfo } from "../api/generated";
import { dryRunQuery } from "../api/queries";
import { leaveChats, navigation } from "../app/navigation";
import { toast } from "../app/toast";
import { FormDialog } from "../components/FormDialog";
import { Loaded } from "../components/Loaded";
import { plural } from "../lib/format";
import { agentName, agentOfKey } from "./names";

export function DeleteAgent({ agent, onClose }: { agent: AgentInfo; onClose: () => void }) {
  const agentId = agent.id;
  const preview = useQuery(dryRunQuery("agents.delete", { agentId }));
  const remove = async () => {
    await call("agents.delete", { agentId });
    toast.set({ text: `Deleted ${agentName(agent)}.`, undo: () => call("agents.restore", { agentId }) });
    const open = navigation.get().chat?.key;
    if (open && agentOfKey(open) === agentId) await leaveChats([open]);
  };
  return (
    <FormDialog
      title={`Delete ${agentName(agent)}?`}
      verb="Delete"
      ready={preview.isSuccess}
      work={remove}
      onClose={onClose}
    >
      <Loaded result={preview}>
        {({ removed, jobs, removedBindings, workspace }) => (
          <ul className="points" data-testid="agent-preview">
            <li>Chats that leave the list, and stay searchable: {removed.length}</li>
            {jobs > 0 && <li>It stops {plural(jobs, "scheduled job")}.</li>}
            {removedBindings > 0 && <li>It sets aside {plural(removedBindings, "channel binding")}.</li>}
            <li>
              Its workspace stays: <code>{workspace}</code>
            </li>
          </ul>
        )}
      </Loaded>
      <p className="muted">Restoring the agent brings all of it back.</p>
    </FormDialog>
  );
}

import { useQuery } from "@tanstack/react-query";
import { Bot, BotOff, Plus } from "lucide-react";
import { call } from "../api/client";
import type { AgentInfo } from "../api/generated";
import { agentsQuery } from "../api/queries";
import { present } from "../app/overlay";
import { perform } from "../app/toast";
import { Button } from "../components/Button";
import { Loaded } from "../components/Loaded";
import { Row } from "../components/Row";
import { Section } from "../components/Section";
import { DeleteAgent } from "./DeleteAgent";
import { NewAgent } from "./NewAgent";
import { agentName } from "./names";

export function Agents() {
  const list = useQuery(agentsQuery);
  return (
    <Section title="Agents" lead="Each agent has its own chats, workspace and model.">
      <Loaded result={list}>
        {({ agents, defaultId, deleted }) => (
          <ul className="rows">
            {agents.map((agent) => (
              <Agent key={agent.id} agent={agent} isDefault={agent.id === defaultId} />
            ))}
            {deleted.map((agentId) => (
              <DeletedAgent key={agentId} agentId={agentId} />
            ))}
          </ul>
        )}
      </Loaded>
      <div className="buttons">
        <Button data-testid="add-agent" onClick={() => present((close) => <NewAgent onClose={close} />)}>
          <Plus /> Add an agent…
        </Button>
      </div>
    </Section>
  );
}

function Agent({ agent, isDefault }: { agent: AgentInfo; isDefault: boolean }) {
  const name = agentName(agent);
  const facts = [name !== agent.id && agent.id, agent.model?.primary, agent.workspace];
  return (
    <Row
      icon={Bot}
      label={name}
      hint={facts.filter(Boolean).join(" · ")}
      data-testid="agent"
      data-id={agent.id}
    >
      {isDefault ? (
        <span className="badge" title="The default agent cannot be deleted.">
          Default
        </span>
      ) : (
        <Button
          aria-label={`Delete ${name}…`}
          onClick={() => present((close) => <DeleteAgent agent={agent} onClose={close} />)}
        >
          Delete…
        </Button>
      )}
    </Row>
  );
}

function DeletedAgent({ agentId }: { agentId: string }) {
  const restore = async () => ({ text: `Restored ${agentName(await call("agents.restore", { agentId }))}.` });
  return (
    <Row
      icon={BotOff}
      label={agentId}
      hint="Deleted. Its chats can still be searched."
      data-testid="deleted-agent"
    >
      <Button aria-label={`Restore ${agentId}`} onClick={() => perform(restore)}>
        Restore
      </Button>
    </Row>
  );
}

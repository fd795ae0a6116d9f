import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/client";
import type { RunnerList } from "../api/generated";
import { backToChat } from "../app/navigation";
import { Button } from "../components/Button";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Page } from "../components/Page";
import { Section } from "../components/Section";
import { Account } from "./Account";
import { Runners, runnersQuery } from "./Runners";
import { Threads } from "./Threads";

export function CodexScreen() {
  return (
    <Page title="Codex" onClose={backToChat}>
      <Loaded result={useQuery(runnersQuery)}>{(list) => <Sections list={list} />}</Loaded>
    </Page>
  );
}

function Sections({ list }: { list: RunnerList }) {
  const codex = list.runners.find((runner) => runner.kind === "codex");
  // Opening the page starts Codex only for someone who has chosen it.
  const [isWanted, setWanted] = useState(codex?.active === true);
  const account = useQuery({
    queryKey: ["codex", "account"],
    queryFn: () => call("codex.status", {}),
    enabled: isWanted && !codex?.problem,
  });
  const recheck = useQuery(runnersQuery).refetch;
  return (
    <>
      <Section
        title="Codex"
        lead="OpenAI’s coding agent can answer your chats, with its own sign-in and tools."
      >
        {codex?.problem ? (
          <Notice tone="warning" action={<Button onClick={() => recheck()}>Check again</Button>}>
            {codex.problem}
          </Notice>
        ) : isWanted ? (
          <Loaded result={account}>
            {(found) => <Account account={found} list={list} onRecheck={account.refetch} />}
          </Loaded>
        ) : (
          <div className="buttons">
            <span className="hint">Start it to see its models and threads.</span>
            <Button variant="primary" data-testid="start-codex" onClick={() => setWanted(true)}>
              Start Codex
            </Button>
          </div>
        )}
      </Section>
      {isWanted && account.data && !codex?.problem && <Threads />}
      <Runners list={list} />
    </>
  );
}

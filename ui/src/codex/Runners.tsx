import { queryOptions } from "@tanstack/react-query";
import { Bot, Cpu, SquareTerminal } from "lucide-react";
import { call } from "../api/client";
import type { RunnerInfo, RunnerList } from "../api/generated";
import { queryClient } from "../api/queries";
import { type Outcome, perform } from "../app/toast";
import { Button } from "../components/Button";
import { Row } from "../components/Row";
import { Section } from "../components/Section";

export const runnersQuery = queryOptions({
  queryKey: ["settings", "runners"],
  queryFn: () => call("runners.list", {}),
});

const ICONS = new Map([
  ["embedded", Cpu],
  ["codex", Bot],
]);

export async function chooseModel(model: string, { model: before }: RunnerList): Promise<Outcome> {
  const choose = async (name: string) =>
    queryClient.setQueryData(runnersQuery.queryKey, await call("runners.use", { model: name }));
  await choose(model);
  return { text: `Replies now come from ${model}.`, undo: before ? () => choose(before) : undefined };
}

export function Runners({ list }: { list: RunnerList }) {
  return (
    <Section title="Runners" lead="What carries out a turn, and what each offers a context engine.">
      <ul className="rows">
        {list.runners.map((runner) => (
          <Runner key={`${runner.kind} ${runner.id}`} runner={runner} list={list} />
        ))}
      </ul>
    </Section>
  );
}

function Runner({ runner, list }: { runner: RunnerInfo; list: RunnerList }) {
  const { id, kind, label, active, problem, capabilities } = runner;
  const model = active ? list.model : runner.models[0];
  return (
    <Row
      icon={ICONS.get(kind) ?? SquareTerminal}
      label={
        <>
          {kind === "cli" ? `${id} (${label})` : label} {active && <span className="badge">In use</span>}
        </>
      }
      hint={
        <>
          {model && <div>{model}</div>}
          {problem && kind === "cli" ? problem : capabilities.join(", ")}
        </>
      }
      data-testid="runner"
      data-id={id}
    >
      {!active && !problem && model && (
        <Button
          aria-label={`Use ${model}`}
          data-testid="use-runner"
          onClick={() => perform(() => chooseModel(model, list))}
        >
          Use
        </Button>
      )}
    </Row>
  );
}

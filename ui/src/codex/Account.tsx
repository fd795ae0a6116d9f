import { useState } from "react";
import type { CodexAccount, RunnerList } from "../api/generated";
import { perform } from "../app/toast";
import { Button } from "../components/Button";
import { SelectField } from "../components/Field";
import { Notice } from "../components/Notice";
import { chooseModel } from "./Runners";

type Props = { account: CodexAccount; list: RunnerList; onRecheck: () => unknown };

export function Account({ account, list, onRecheck }: Props) {
  const isActive = list.runners.some((runner) => runner.kind === "codex" && runner.active);
  const current = isActive ? list.model?.slice(list.model.indexOf("/") + 1) : undefined;
  const models = [...new Set([current ?? [], account.models].flat())];
  const [picked, setPicked] = useState(models[0] ?? "");
  return (
    <>
      {account.howToSignIn && (
        <Notice tone="warning" action={<Button onClick={() => onRecheck()}>Check again</Button>}>
          Codex is not signed in. {account.howToSignIn}
        </Notice>
      )}
      <SelectField
        label="Model"
        data-testid="codex-model"
        value={picked}
        options={models.map((value) => ({ value }))}
        onChange={setPicked}
      />
      <div className="buttons">
        <span className="hint selectable breakable">
          Version {account.version}, in <code>{account.home}</code>
        </span>
        <Button
          variant="primary"
          data-testid="use-codex"
          disabled={!picked || picked === current}
          onClick={() => perform(() => chooseModel(`codex/${picked}`, list))}
        >
          {picked === current ? "In use" : "Answer with Codex"}
        </Button>
      </div>
    </>
  );
}

import { useMutation } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { call } from "../api/client";
import { refetchSessions } from "../api/events";
import type { CleanupItem, Cleanup as Report } from "../api/generated";
import { showSettings } from "../app/navigation";
import { present } from "../app/overlay";
import { Button } from "../components/Button";
import { FormDialog } from "../components/FormDialog";
import { Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Section } from "../components/Section";
import { plural } from "../lib/format";
import { CleanupSteps, tally } from "./CleanupSteps";

const nameOf = ({ key, sessionId, file }: CleanupItem) => JSON.stringify(sessionId ? [key, sessionId] : file);
const destroying = (report: Report) => stepsOf(report).filter(({ action }) => action === "destroy");

/** What is removed and then destroyed is listed once, or it would read as if it could be restored. */
function stepsOf(report: Report): CleanupItem[] {
  const steps = report.stores.flatMap(({ items }) => items);
  const doomed = new Set(steps.filter(({ action }) => action === "destroy").map(nameOf));
  return steps.filter((step) => step.action === "destroy" || !doomed.has(nameOf(step)));
}

const plan = () => call("sessions.cleanup", { allAgents: true, dryRun: true, enforce: true });

/** The preview may be old, and nothing is destroyed that it did not name. */
async function carryOut(seen: Report): Promise<Report> {
  const agreed = new Set(destroying(seen).map(nameOf));
  if (destroying(await plan()).some((step) => !agreed.has(nameOf(step)))) {
    throw new Error(
      "The cleanup would now destroy something that the preview did not show. Preview it again.",
    );
  }
  return call("sessions.cleanup", { allAgents: true, enforce: true });
}

export function Cleanup() {
  const job = useMutation({
    mutationFn: (seen?: Report) => (seen ? carryOut(seen) : plan()),
    onSuccess: () => refetchSessions(),
  });
  const report = job.data;
  const done = job.variables !== undefined;
  const steps = report ? stepsOf(report) : [];
  const doomed = report ? destroying(report) : [];

  const begin = () => {
    if (doomed.length === 0) return job.mutate(report);
    present((close) => (
      <FormDialog
        title={`Destroy ${plural(doomed.length, "item")}?`}
        verb="Destroy and clean up"
        danger
        work={() => job.mutateAsync(report)}
        onClose={close}
      >
        <Notice tone="warning">
          This cannot be undone. It follows from the disk budget or archive retention in Settings.
        </Notice>
        <CleanupSteps steps={doomed} />
      </FormDialog>
    ));
  };

  return (
    <Section
      title="Cleanup"
      lead="Applies the maintenance rules in Settings. It destroys nothing unless you set a disk budget or a retention."
    >
      {job.error && <Notice tone="error">{job.error.message}</Notice>}
      {report && (
        <div className="stack-tight" data-testid="cleanup-report" data-done={done}>
          {steps.length === 0 ? (
            <Notice tone="info" icon={CircleCheck}>
              There is nothing to clean up.
            </Notice>
          ) : (
            <>
              <Notice
                tone={doomed.length > 0 && !done ? "warning" : "info"}
                icon={done ? CircleCheck : undefined}
              >
                <strong>{done ? "Done." : "Preview."}</strong> {tally(steps, done)}
              </Notice>
              <CleanupSteps steps={steps} />
            </>
          )}
          {report.stores.map(
            ({ agentId, diskBudget }) =>
              diskBudget?.warning && (
                <Notice key={agentId} tone="warning">
                  Agent {agentId}: {diskBudget.warning}
                </Notice>
              ),
          )}
        </div>
      )}
      <div className="buttons">
        <Button variant="quiet" data-testid="cleanup-rules" onClick={() => showSettings("cleanup")}>
          Change the rules
        </Button>
        <Button data-testid="cleanup-preview" onClick={() => job.isPending || job.mutate(undefined)}>
          {job.isPending && <Spinner />} Preview a cleanup
        </Button>
        {steps.length > 0 && !done && (
          <Button
            variant={doomed.length > 0 ? "danger" : "primary"}
            data-testid="cleanup-run"
            onClick={begin}
          >
            {doomed.length > 0 ? "Clean up…" : "Clean up"}
          </Button>
        )}
      </div>
    </Section>
  );
}

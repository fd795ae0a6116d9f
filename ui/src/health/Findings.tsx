import { useMutation, useQuery } from "@tanstack/react-query";
import { Wrench } from "lucide-react";
import { call } from "../api/client";
import { queryClient } from "../api/queries";
import { Button } from "../components/Button";
import { Loaded, Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Section } from "../components/Section";
import { plural } from "../lib/format";
import { Issues } from "../wizard/Issues";
import { FindingRow, LEVELS } from "./FindingRow";
import { checkupQuery, type Verdict } from "./queries";

function verdict({ findings, partial }: Verdict): string {
  const counts = (["error", "warning"] as const).flatMap((level) => {
    const found = findings.filter((finding) => finding.level === level).length;
    return found > 0 ? plural(found, level) : [];
  });
  const found = counts.length > 0 && `Found ${counts.join(" and ")}.`;
  if (!partial) return found || "All is well.";
  return `${found || "Nothing is wrong at a glance."} The stored messages have not been read back.`;
}

export function Findings() {
  const checkup = useQuery(checkupQuery);
  const repair = useMutation({
    mutationFn: () => call("doctor.fix", {}),
    onSuccess: (after) => queryClient.setQueryData(checkupQuery.queryKey, after),
  });
  const check = useMutation({
    mutationFn: () => call("doctor.check", {}),
    onSuccess: (after) => queryClient.setQueryData(checkupQuery.queryKey, after),
  });
  const checking = checkup.isFetching || check.isPending;
  const busy = checking || repair.isPending;
  const findings = checkup.data?.findings;
  const fixable = findings?.some((finding) => finding.fixable);
  const checkAgain = () => {
    repair.reset();
    check.mutate();
  };

  return (
    <Section title="Check-up">
      <div className="buttons">
        <span className="muted grow" role="status" data-testid="verdict">
          {checking ? "Checking…" : checkup.data && verdict(checkup.data)}
        </span>
        <Button data-testid="check-again" disabled={busy} onClick={checkAgain}>
          {check.isPending && <Spinner />} {checkup.data?.partial ? "Check everything" : "Check again"}
        </Button>
        <Button
          variant={fixable ? "primary" : "plain"}
          data-testid="repair"
          disabled={busy || fixable === false}
          onClick={() => repair.mutate()}
        >
          {repair.isPending ? <Spinner /> : <Wrench />} Repair
        </Button>
      </div>
      {check.error && <Notice tone="error">{check.error.message}</Notice>}
      {repair.error && <Notice tone="error">{repair.error.message}</Notice>}
      {repair.data && (
        <div data-testid="fixes">
          <Notice tone="info" icon={Wrench}>
            {repair.data.fixes.join("\n") || "There was nothing that Repair could do."}
          </Notice>
        </div>
      )}
      {repair.data?.import && <Issues title="Problems in the imported files" report={repair.data.import} />}
      <Loaded result={checkup}>
        {({ findings }) => (
          <ul className="rows">
            {[...findings]
              .sort((a, b) => LEVELS[a.level].rank - LEVELS[b.level].rank)
              .map((finding) => (
                <FindingRow key={finding.title} finding={finding} />
              ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

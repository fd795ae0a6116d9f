import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleCheck, OctagonAlert, TriangleAlert, Wrench } from "lucide-react";
import { call } from "../api/client";
import type { Finding } from "../api/generated";
import { queryClient } from "../api/queries";
import { show } from "../app/navigation";
import { Button } from "../components/Button";
import { Loaded, Spinner } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Row } from "../components/Row";
import { Section } from "../components/Section";
import { plural } from "../lib/format";
import { Issues } from "../wizard/Issues";
import { checkupQuery } from "./queries";

const LEVELS = {
  error: { icon: OctagonAlert, name: "Error", rank: 0 },
  warning: { icon: TriangleAlert, name: "Warning", rank: 1 },
  ok: { icon: CircleCheck, name: "Fine", rank: 2 },
};

function verdict(findings: Finding[]): string {
  const counts = (["error", "warning"] as const).flatMap((level) => {
    const found = findings.filter((finding) => finding.level === level).length;
    return found > 0 ? plural(found, level) : [];
  });
  return counts.length > 0 ? `Found ${counts.join(" and ")}.` : "All is well.";
}

export function Findings() {
  const checkup = useQuery(checkupQuery);
  const repair = useMutation({
    mutationFn: () => call("doctor.fix", {}),
    onSuccess: (after) => queryClient.setQueryData(checkupQuery.queryKey, after),
  });
  const busy = checkup.isFetching || repair.isPending;
  const findings = checkup.data?.findings;
  const fixable = findings?.some((finding) => finding.fixable);
  const checkAgain = () => {
    repair.reset();
    checkup.refetch();
  };

  return (
    <Section title="Check-up">
      <div className="buttons">
        <span className="muted grow" role="status" data-testid="verdict">
          {checkup.isFetching ? "Checking…" : findings && verdict(findings)}
        </span>
        <Button data-testid="check-again" disabled={busy} onClick={checkAgain}>
          Check again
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

function FindingRow({ finding: { id, level, title, remedy } }: { finding: Finding }) {
  const { icon, name } = LEVELS[level];
  return (
    <Row
      data-testid="finding"
      data-id={id}
      data-level={level}
      icon={icon}
      label={
        <>
          <span className="visually-hidden">{name}: </span>
          {title}
        </>
      }
      hint={remedy?.split("`").map((part, index) => (index % 2 ? <code key={part}>{part}</code> : part))}
    >
      {id === "model" && level !== "ok" && <Button onClick={() => show("settings")}>Settings</Button>}
      {id === "migration" && <Button onClick={() => show("restore")}>Recover…</Button>}
    </Row>
  );
}

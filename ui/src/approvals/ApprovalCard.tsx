import { useMutation } from "@tanstack/react-query";
import { SquareTerminal } from "lucide-react";
import type { MouseEvent } from "react";
import { call } from "../api/client";
import type { Approval, Decision } from "../api/generated";
import { run } from "../app/actions";
import { Button } from "../components/Button";
import { Notice } from "../components/Notice";
import { plural } from "../lib/format";
import { clockTime } from "../lib/time";
import { visiblePieces } from "./visible";
import "./approvals.css";

/** It never takes the focus, so keys meant for the message box cannot answer it. */
export function ApprovalCard({ approval: { id, request, expiresAtMs } }: { approval: Approval }) {
  const resolve = useMutation({
    mutationFn: (decision: Decision) => call("exec.approval.resolve", { id, decision }),
    onMutate: () => run("focusComposer"),
  });
  const answered = resolve.isPending || resolve.isSuccess;
  // The second half of a double click may land on the next command's card.
  const answer = (decision: Decision) => (event: MouseEvent) => event.detail < 2 && resolve.mutate(decision);
  const lines = request.command.split("\n").length;

  return (
    <section className="approval" aria-label="Shell command to approve" data-testid="approval">
      <header className="with-icon">
        <SquareTerminal />
        <strong className="grow" role="alert">
          Run this shell command?
        </strong>
        <span className="hint">
          {lines > 1 && `${plural(lines, "line")}, `}
          {plural(Array.from(request.command).length, "character")}
        </span>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a long command must scroll by keyboard */}
      <pre className="selectable" tabIndex={0} data-testid="approval-command">
        <Verbatim text={request.command} />
      </pre>
      <p className="muted selectable breakable">
        In{" "}
        <code>
          <Verbatim text={request.cwd} />
        </code>
      </p>
      {resolve.error && <Notice tone="error">{resolve.error.message}</Notice>}
      <div className="buttons">
        <span className="hint">
          It can do all that you can. No answer by {clockTime(expiresAtMs)} denies it.
        </span>
        <Button data-testid="approval-allow" disabled={answered} onClick={answer("allow-once")}>
          Run once
        </Button>
        <Button data-testid="approval-deny" disabled={answered} onClick={answer("deny")}>
          Deny
        </Button>
      </div>
    </section>
  );
}

/** In the order in which the shell reads it, also where it has right-to-left letters. */
function Verbatim({ text }: { text: string }) {
  return (
    <bdo dir="ltr">
      {visiblePieces(text).map((piece, index) =>
        // biome-ignore lint/suspicious/noArrayIndexKey: the text never changes
        piece.isCode ? <mark key={index}>{piece.text}</mark> : piece.text,
      )}
    </bdo>
  );
}

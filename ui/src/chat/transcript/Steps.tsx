import { Brain, CircleX, Hourglass, Layers, Wrench } from "lucide-react";
import { Fold } from "../../components/Fold";
import { Spinner } from "../../components/Loaded";
import { LongText } from "../../components/LongText";
import { plural } from "../../lib/format";
import { CodeBlock } from "../../markdown/CodeBlock";
import { Markdown } from "../../markdown/Markdown";
import { Pictures } from "./Pictures";
import type { CallStep, Step } from "./rows";
import { gist, inputText, tally } from "./toolText";

const GROUP_FROM = 3;
const FOLD_AT = 1500;

/** The call that is under way. `waiting`: it has yet to be approved. */
export type BusyCall = { id: string; waiting: boolean };

type Props = { steps: Step[]; targetId?: string; busyCall?: BusyCall };

export function Steps({ steps, targetId, busyCall }: Props) {
  const calls = steps.filter((step) => step.type === "call");
  const busy = busyCall && calls.find((call) => call.callId === busyCall.id && !call.result);
  const isTarget = (step: Step) => targetId !== undefined && step.messageIds.includes(targetId);
  const list = steps.map((step) =>
    step.type === "call" ? (
      <Call key={step.key} call={step} found={isTarget(step)} busy={step === busy ? busyCall : undefined} />
    ) : (
      <Thinking key={step.key} text={step.text} startOpen={isTarget(step)} />
    ),
  );
  if (calls.length < GROUP_FROM) return <div className="steps">{list}</div>;

  const failures = calls.filter((call) => call.failed).length;
  const summary = (
    <>
      <Layers />
      <strong>{plural(calls.length, "tool call")}</strong>
      <span className="truncate">{tally(calls.map((call) => call.name))}</span>
      {failures > 0 && <Failed>{`${failures} failed`}</Failed>}
      {busy && <Busy {...busyCall} />}
    </>
  );
  return (
    <Fold
      className="steps step-group"
      data-testid="tool-group"
      summary={summary}
      startOpen={steps.some(isTarget)}
    >
      {list}
    </Fold>
  );
}

function Call({ call, found, busy }: { call: CallStep; found: boolean; busy?: BusyCall }) {
  const summary = (
    <>
      <Wrench />
      <strong className="truncate">{call.name || "tool"}</strong>
      <code className="truncate">{gist(call.input)}</code>
      {call.failed && <Failed>Failed</Failed>}
      {busy && <Busy {...busy} />}
    </>
  );
  return (
    <Fold
      className="call"
      data-testid="tool-call"
      data-highlighted={found || undefined}
      summary={summary}
      startOpen={found}
    >
      <CallDetail call={call} startOpen={found} busy={busy !== undefined} />
    </Fold>
  );
}

type DetailProps = { call: CallStep; startOpen: boolean; busy: boolean };

function CallDetail({ call: { input, result, failed }, startOpen, busy }: DetailProps) {
  const given = inputText(input);
  const folding = { limit: FOLD_AT, startOpen };
  return (
    <>
      {given && <CodeBlock label="input" text={given} {...folding} />}
      {result?.text && <CodeBlock label={failed ? "error" : "result"} text={result.text} {...folding} />}
      {result && <Pictures urls={result.images} />}
      {!busy && !result?.text && !result?.images.length && (
        <p className="hint">{result ? "No output." : "No result."}</p>
      )}
    </>
  );
}

function Busy({ waiting }: BusyCall) {
  return (
    <span className="step-busy" data-testid="tool-busy">
      {waiting ? <Hourglass /> : <Spinner />} {waiting ? "Needs approval" : "Running"}
    </span>
  );
}

function Failed({ children }: { children: string }) {
  return (
    <span className="step-failed">
      <CircleX /> {children}
    </span>
  );
}

export function Thinking({ text, startOpen }: { text: string; startOpen?: boolean }) {
  const summary = (
    <>
      <Brain /> Thinking
    </>
  );
  return (
    <Fold className="thinking" summary={summary} startOpen={startOpen}>
      <LongText text={text} limit={6000} startOpen={startOpen}>
        {(shown) => <Markdown text={shown} />}
      </LongText>
    </Fold>
  );
}

import { Brain, CircleX, Layers, Wrench } from "lucide-react";
import { Fold } from "../../components/Fold";
import { LongText } from "../../components/LongText";
import { plural } from "../../lib/format";
import { CodeBlock } from "../../markdown/CodeBlock";
import { Markdown } from "../../markdown/Markdown";
import { Pictures } from "./Pictures";
import type { CallStep, Step } from "./rows";
import { gist, inputText, tally } from "./toolText";

const GROUP_FROM = 3;
const FOLD_AT = 1500;

export function Steps({ steps, targetId }: { steps: Step[]; targetId?: string }) {
  const calls = steps.filter((step) => step.type === "call");
  const isTarget = (step: Step) => targetId !== undefined && step.messageIds.includes(targetId);
  const list = steps.map((step) =>
    step.type === "call" ? (
      <Call key={step.key} call={step} found={isTarget(step)} />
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

function Call({ call, found }: { call: CallStep; found: boolean }) {
  const summary = (
    <>
      <Wrench />
      <strong className="truncate">{call.name || "tool"}</strong>
      <code className="truncate">{gist(call.input)}</code>
      {call.failed && <Failed>Failed</Failed>}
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
      <CallDetail call={call} startOpen={found} />
    </Fold>
  );
}

function CallDetail({ call: { input, result, failed }, startOpen }: { call: CallStep; startOpen: boolean }) {
  const given = inputText(input);
  const folding = { limit: FOLD_AT, startOpen };
  return (
    <>
      {given && <CodeBlock label="input" text={given} {...folding} />}
      {result?.text && <CodeBlock label={failed ? "error" : "result"} text={result.text} {...folding} />}
      {result && <Pictures urls={result.images} />}
      {!result?.text && !result?.images.length && (
        <p className="hint">{result ? "No output." : "No result."}</p>
      )}
    </>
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

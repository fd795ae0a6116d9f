import type { HistoryMessage } from "../../api/generated";
import { isTime, startOfDay } from "../../lib/time";
import { type Content, contentOf, endingOf, stringOf } from "./content";

export type CallStep = {
  type: "call";
  key: string;
  /** The messages that hold the call and its result. Either may be on a page that is not loaded. */
  messageIds: string[];
  callId?: string;
  name: string;
  input: unknown;
  result?: Content;
  failed: boolean;
};

export type ThoughtStep = { type: "thought"; key: string; messageIds: string[]; text: string };
export type Step = CallStep | ThoughtStep;

/** What the transcript draws. `seq` is that of the row's first message. */
export type Row = { key: string; seq: number } & (
  | { type: "day"; time: number }
  | { type: "message" | "marker"; message: HistoryMessage }
  | { type: "steps"; steps: Step[] }
);

/** Pairs tool calls with their results, joins runs of them, and marks where a day begins. */
export function toRows(messages: readonly HistoryMessage[]): Row[] {
  const rows: Row[] = [];
  const unanswered = new Map<string, CallStep>();
  let day: number | undefined;

  for (const message of messages) {
    const { id, seq, kind, recordTimestampMs: time } = message.__openclaw;
    const content = contentOf(message);
    const key = String(seq);
    const addStep = (step: Step) => {
      const last = rows.at(-1);
      if (last?.type === "steps") last.steps.push(step);
      else rows.push({ type: "steps", key: `steps ${key}`, seq, steps: [step] });
    };

    const callId = stringOf(message.toolCallId);
    const call = message.role === "toolResult" ? unanswered.get(callId) : undefined;
    if (call) {
      unanswered.delete(callId);
      call.messageIds.push(id);
      call.result = content;
      call.failed = message.isError === true;
      continue;
    }

    if (isTime(time) && startOfDay(time) !== day) {
      day = startOfDay(time);
      rows.push({ type: "day", key: `day ${key}`, seq, time });
    }

    if (message.role === "system" && kind) {
      rows.push({ type: "marker", key, seq, message });
    } else if (message.role === "toolResult" || message.role === "bashExecution") {
      addStep({ type: "call", key, messageIds: [id], ...loneResult(message, content) });
    } else {
      const speaks = content.text || content.images.length > 0 || endingOf(message);
      if (speaks || content.calls.length === 0) rows.push({ type: "message", key, seq, message });
      else if (content.thinking) addStep({ type: "thought", key, messageIds: [id], text: content.thinking });

      content.calls.forEach(({ id: callId, name, input }, index) => {
        const messageIds = speaks ? [] : [id];
        const step: CallStep = {
          type: "call",
          key: `${key} ${index}`,
          messageIds,
          callId,
          name,
          input,
          failed: false,
        };
        unanswered.set(callId, step);
        addStep(step);
      });
    }
  }
  return rows;
}

function loneResult(message: HistoryMessage, content: Content) {
  if (message.role === "toolResult") {
    return {
      name: stringOf(message.toolName),
      input: undefined,
      result: content,
      failed: message.isError === true,
    };
  }
  return {
    name: "shell",
    input: { command: stringOf(message.command) },
    result: { ...content, text: stringOf(message.output) },
    failed: typeof message.exitCode === "number" && message.exitCode !== 0,
  };
}

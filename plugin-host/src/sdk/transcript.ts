import type { SessionTarget, TranscriptEntry } from "../contract";
import { ask } from "../rpc";

export function readVisibleSessionTranscriptMessageEntries(
  target: SessionTarget,
): Promise<TranscriptEntry[]> {
  const { agentId, sessionId, sessionKey } = target;
  return ask("transcript.read", { agentId, sessionId, sessionKey });
}

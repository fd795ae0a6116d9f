import type { FoundSource } from "../api/generated";
import { Notice } from "../components/Notice";
import { bytes, plural } from "../lib/format";

export function describeSource(source: FoundSource): string {
  const facts = [
    source.version && `OpenClaw ${source.version}`,
    source.era,
    plural(source.sessions, "chat"),
    plural(source.agents.length, "agent"),
    bytes(source.bytes),
    source.running ? "running" : "not running",
  ];
  return facts.filter(Boolean).join(" · ");
}

export function RunningNotice() {
  return <Notice tone="info">OpenClaw is running. That is safe: there is no need to stop it.</Notice>;
}

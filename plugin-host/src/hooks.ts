import type { HookHandler } from "./contract";
import { attempt } from "./log";
import { plugin } from "./plugin";
import type { Request } from "./rpc";
import { reportUnsupported } from "./unsupported";
import { type Fields, isRecord, withoutNulls } from "./values";

const FIRED = new Set([
  "gateway_start",
  "gateway_stop",
  "session_start",
  "session_end",
  "before_reset",
  "before_prompt_build",
  "before_agent_start",
  "agent_end",
  "before_tool_call",
  "after_tool_call",
  "session_before_compact",
  "before_compaction",
  "after_compaction",
]);

/** The events of `registerHook`, each with the hook that fires at the same moment. */
const EVENTS = [
  { type: "command", action: "new", hook: "before_reset" },
  { type: "command", action: "reset", hook: "before_reset" },
  { type: "gateway", action: "startup", hook: "gateway_start" },
  { type: "gateway", action: "shutdown", hook: "gateway_stop" },
  { type: "session", action: "compact:before", hook: "before_compaction" },
  { type: "session", action: "compact:after", hook: "after_compaction" },
];

const handlers: { name: string; handler: HookHandler; priority: number }[] = [];

export const hookNames = () => [...new Set(handlers.map(({ name }) => name))];

export function on(name: string, handler: HookHandler, options?: { priority?: number }): void {
  if (FIRED.has(name)) {
    handlers.push({ name, handler, priority: options?.priority ?? 0 });
    handlers.sort((a, b) => b.priority - a.priority);
  } else {
    reportUnsupported(`hook ${name}`);
  }
}

export function onEvent(name: string, handler: HookHandler): void {
  const matching = EVENTS.filter(({ type, action }) => name === type || name === `${type}:${action}`);
  if (matching.length === 0) on(name, handler);
  for (const { type, action, hook } of matching) {
    on(hook, async (event, context) => {
      if (type === "command" && event.reason !== action) return;
      const details = { ...context, ...event, cfg: plugin().config };
      const sessionKey = context.sessionKey ?? "";
      await handler(
        { type, action, sessionKey, context: details, timestamp: new Date(), messages: [] },
        context,
      );
    });
  }
}

export async function fireHook(
  { name, ...given }: { name: string; event?: Fields; context?: Fields },
  { signal }: Request,
): Promise<Fields[]> {
  const [event, context] = [withoutNulls(given.event), withoutNulls(given.context)];
  if (name === "session_before_compact") event.signal = signal;
  const toolParams = () => (name === "before_tool_call" ? JSON.stringify(event.params) : undefined);
  const results: Fields[] = [];
  for (const { handler } of handlers.filter((entry) => entry.name === name)) {
    const before = toolParams();
    const call = () => handler(event, context);
    // A guard that fails has not allowed the call.
    const result = await (name === "before_tool_call" ? call() : attempt(`The hook ${name}`, call));
    // OpenClaw shares memory with its plugins, so some edit a tool's arguments in place.
    if (toolParams() !== before) results.push({ params: event.params });
    if (isRecord(result) && Object.keys(result).length > 0) results.push(result);
  }
  return results;
}

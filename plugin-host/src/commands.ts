import type { Command } from "./contract";
import { plugin } from "./plugin";
import { llmFor } from "./runtime";
import { at, type Fields, isName, withoutNulls } from "./values";

const commands = new Map<string, Command>();

export function registerCommand(command: Command): void {
  for (const name of [command.name, command.nativeNames?.default].filter(isName)) {
    commands.set(name.trim().toLowerCase(), command);
  }
}

export function listCommands() {
  return [...commands].map(([name, command]) => ({
    name,
    description: command.description ?? "",
    acceptsArgs: command.acceptsArgs === true,
  }));
}

export async function runCommand({
  name,
  context,
}: {
  name: string;
  context: Fields & { agentId?: string };
}) {
  const command = commands.get(name);
  if (!command) throw new Error(`the plugin has no command /${name}`);
  if (command.requireAuth !== false && context.isAuthorizedSender === false) {
    return { text: `You are not allowed to use /${name}.` };
  }
  const reply = await command.handler({
    ...withoutNulls(context),
    config: plugin().config,
    runtimeContext: { llm: llmFor(context.agentId) },
  });
  const text = typeof reply === "string" ? reply : at(reply, "text");
  return { text: typeof text === "string" ? text : "" };
}

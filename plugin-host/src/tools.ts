import type { Tool, ToolFactory, ToolOptions } from "./contract";
import { attempt } from "./log";
import { plugin } from "./plugin";
import type { Request } from "./rpc";
import { at, type Fields, isName } from "./values";

const registered: { factory: ToolFactory; names: string[]; optional: boolean }[] = [];

export function registerTool(tool: Tool | ToolFactory, options: ToolOptions = {}): void {
  const [factory, name] = typeof tool === "function" ? [tool, options.name] : [() => tool, tool?.name];
  const names = [name, ...(options.names ?? [])].filter(isName);
  registered.push({ factory, names, optional: options.optional === true });
}

/** A factory that was registered without names has to be run to learn them. */
export async function toolNames(): Promise<string[]> {
  const context = { workspaceDir: plugin().workspaceDir };
  const names = registered.map(async ({ factory, names }) =>
    names.length > 0 ? names : (await make(factory, context)).map((tool) => tool.name),
  );
  return [...new Set((await Promise.all(names)).flat())];
}

async function make(factory: ToolFactory, context: Fields): Promise<Tool[]> {
  const { config } = plugin();
  const made = await attempt("A tool factory", () =>
    factory({ config, runtimeConfig: config, getRuntimeConfig: () => config, sandboxed: false, ...context }),
  );
  return [made]
    .flat()
    .filter((tool): tool is Tool => isName(tool?.name) && typeof tool.execute === "function");
}

/** An optional tool is offered only if the settings allow it by name, by its plugin, or with all plugins' tools. */
function optedIn(name: string): boolean {
  const { config, id } = plugin();
  const allowed = [at(config, "tools", "allow"), at(config, "tools", "alsoAllow")].flat();
  return [name, id, "group:plugins"].some((entry) => allowed.includes(entry));
}

async function toolsFor(context: Fields): Promise<Map<string, Tool>> {
  const tools = new Map<string, Tool>();
  for (const { factory, optional } of registered) {
    for (const tool of await make(factory, context)) {
      if (!tools.has(tool.name) && (!optional || optedIn(tool.name))) tools.set(tool.name, tool);
    }
  }
  return tools;
}

export async function listTools({ context }: { context: Fields }) {
  return [...(await toolsFor(context)).values()].map((tool) => ({
    name: tool.name,
    description: tool.description ?? tool.label ?? "",
    parameters: tool.parameters ?? { type: "object", properties: {} },
  }));
}

export async function callTool(
  call: { name: string; toolCallId: string; arguments: Fields; context: Fields },
  { signal }: Request,
) {
  const tool = (await toolsFor(call.context)).get(call.name);
  if (!tool) throw new Error(`the plugin has no tool "${call.name}"`);
  const params = tool.prepareArguments?.(call.arguments) ?? call.arguments;
  const result = await tool.execute(call.toolCallId, params, signal, () => {});
  const content = at(result, "content");
  const isError = at(result, "isError") === true;
  if (Array.isArray(content)) return { content, isError };
  const text = typeof result === "string" ? result : JSON.stringify(result ?? null);
  return { content: [{ type: "text", text }], isError };
}

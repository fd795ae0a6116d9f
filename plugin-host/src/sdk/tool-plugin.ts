import type { OpenClawPluginApi, Tool, ToolFactory } from "../contract";
import type { Fields } from "../values";
import { jsonResult, textResult } from "./results";

interface DeclaredTool extends Omit<Tool, "execute"> {
  optional?: boolean;
  execute?(params: Fields, config: Fields, context: Fields): unknown;
  factory?(context: Fields): ReturnType<ToolFactory>;
}

export function defineToolPlugin(definition: {
  tools(declare: (tool: DeclaredTool) => DeclaredTool): DeclaredTool[];
}) {
  function register(api: OpenClawPluginApi): void {
    const config = api.pluginConfig;
    for (const { factory, execute, optional, ...described } of definition.tools((tool) => tool)) {
      const plain: Tool = {
        ...described,
        async execute(toolCallId, params, signal, onUpdate) {
          const result = await execute?.(params, config, { api, signal, toolCallId, onUpdate });
          return typeof result === "string" ? textResult(result) : jsonResult(result ?? null);
        },
      };
      api.registerTool((toolContext) => (factory ? factory({ api, config, toolContext }) : plain), {
        name: described.name,
        optional,
      });
    }
  }
  return { ...definition, register };
}

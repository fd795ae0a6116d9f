// A delegating engine: it shapes each request, and leaves compaction to the gateway.

import {
  buildMemorySystemPromptAddition,
  definePluginEntry,
  delegateCompactionToRuntime,
} from "openclaw/plugin-sdk/core";

export default definePluginEntry({
  id: "house-rules",
  register(api) {
    const rules = ["House rules:", ...(api.pluginConfig.rules as string[])].join("\n- ");

    api.registerContextEngine("house-rules", () => ({
      info: { id: "house-rules", name: "House rules", ownsCompaction: false },

      ingest: () => ({ ingested: false }),

      assemble: ({ messages, availableTools }) => ({
        messages,
        estimatedTokens: Math.ceil(JSON.stringify(messages).length / 4),
        systemPromptAddition: [rules, buildMemorySystemPromptAddition({ availableTools })]
          .join("\n\n")
          .trim(),
      }),

      compact: (params) =>
        delegateCompactionToRuntime({
          ...params,
          customInstructions: [params.customInstructions, rules].join("\n\n").trim(),
        }),
    }));
  },
});

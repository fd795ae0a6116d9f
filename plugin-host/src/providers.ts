import type { CompactionProvider } from "./contract";
import type { Request } from "./rpc";
import { type Fields, withoutNulls } from "./values";

export const compactionProviders = new Map<string, CompactionProvider>();

export async function summarize(
  { provider, params }: { provider: string; params: Fields },
  { signal }: Request,
) {
  const found = compactionProviders.get(provider);
  if (!found) throw new Error(`the plugin registered no compaction provider "${provider}"`);
  const summary = await found.summarize({ ...withoutNulls(params), signal });
  return typeof summary === "string" ? summary : null;
}

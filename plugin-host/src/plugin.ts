import type { Fields } from "./values";

/** The one plugin that this process serves, as Creel describes it. */
export interface Plugin {
  id: string;
  root: string;
  entries: string[];
  manifest: Fields;
  config: Fields;
  pluginConfig?: Fields;
  stateDir: string;
  workspaceDir: string;
  version: string;
}

let served: Plugin | undefined;

export function setPlugin(described: Plugin): void {
  served = described;
}

export function plugin(): Plugin {
  if (!served) throw new Error("no plugin is loaded");
  return served;
}

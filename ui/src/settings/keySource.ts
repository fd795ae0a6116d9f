import type { ActiveModel } from "../api/generated";

// biome-ignore lint/suspicious/noTemplateCurlyInString: this is how settings name an environment variable
export const VARIABLE_EXAMPLE = "${MY_API_KEY}";

export function keyOrigin({
  keySource,
  keyVariable,
  runner,
}: Pick<ActiveModel, "keySource" | "keyVariable" | "runner">): string {
  if (runner) return runner;
  const origins = {
    none: "no key",
    keychain: "key in the system keychain",
    environment: `key from ${keyVariable ?? "the environment"}`,
    settings: "key in the settings file",
    memory: "key in memory",
    missing: "key missing",
  };
  return origins[keySource];
}

export function keyWarning(
  model: ActiveModel | null | undefined,
): { brief: string; full: string } | undefined {
  if (model?.keySource === "memory") {
    return {
      brief: "The API key lasts until Creel quits",
      full: `This computer has no keychain, so the key lasts only until Creel quits. To keep it, put it in an environment variable and enter ${VARIABLE_EXAMPLE} as the key.`,
    };
  }
  if (model?.keySource === "missing") {
    return {
      brief: "The API key is missing",
      full: model.keyVariable
        ? `The environment variable ${model.keyVariable} is not set. Set it and start Creel again, or enter the key.`
        : "The saved key was not found. Enter it again.",
    };
  }
  return undefined;
}

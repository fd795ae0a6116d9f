/** Where a plugin keeps `api.runtime` for its other modules. */
export function createPluginRuntimeStore<Runtime>(options: string | { errorMessage: string }) {
  let kept: Runtime | null = null;
  return {
    setRuntime(runtime: Runtime) {
      kept = runtime;
    },
    clearRuntime() {
      kept = null;
    },
    tryGetRuntime: () => kept,
    getRuntime(): Runtime {
      if (kept === null) throw new Error(typeof options === "string" ? options : options.errorMessage);
      return kept;
    },
  };
}

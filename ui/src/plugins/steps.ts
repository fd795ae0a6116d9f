import { call } from "../api/client";
import type { PluginInfo, PluginList, PluginSlot } from "../api/generated";
import { announceWork, type Outcome, perform } from "../app/toast";

/** A step can succeed and leave the plugin unable to load. */
export function outcomeFor({ plugins }: PluginList, id: string, done: string): Outcome {
  const plugin = plugins.find((plugin) => plugin.id === id);
  const isIll = plugin?.status === "failed" || plugin?.status === "quarantined";
  return isIll
    ? { text: `${done} ${plugin.name} does not work yet: its row says why.`, failed: true }
    : { text: done };
}

export const setEnabled = ({ id, name }: PluginInfo, enabled: boolean) =>
  perform(async () => {
    announceWork(`${enabled ? "Starting" : "Stopping"} ${name}…`);
    return outcomeFor(
      await call("plugins.setEnabled", { id, enabled }),
      id,
      `${enabled ? "Enabled" : "Disabled"} ${name}.`,
    );
  });

export const restart = ({ id, name }: PluginInfo) =>
  perform(async () => {
    announceWork(`Starting ${name}…`);
    return outcomeFor(await call("plugins.retry", { id }), id, "Started anew.");
  });

export const retryEngine = (id: string | undefined) =>
  perform(async () => {
    announceWork("Trying the engine again…");
    const { engine } = await call("plugins.retry", { id });
    return engine.quarantine
      ? { text: engine.reason, failed: true }
      : { text: `The next turn uses ${engine.active}.` };
  });

export const select = (slot: PluginSlot, id: string | undefined) =>
  perform(async () => {
    announceWork("Switching…");
    await call("plugins.select", { slot, id });
    return undefined;
  });

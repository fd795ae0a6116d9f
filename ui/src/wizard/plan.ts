import { asError, call } from "../api/client";
import type { FoundSource, Report, SettingsGroup, SettingsGroupId } from "../api/generated";
import { rememberSettings } from "../api/queries";

/** What a preview found, and what the user wants besides the chats. */
export type Plan = {
  source: FoundSource;
  preview: Report;
  groups: SettingsGroup[];
  /** Why the source's settings cannot be offered. */
  offerProblem?: string;
  ticked: SettingsGroupId[];
  follow: boolean;
  /** The folder that was being followed at the time of the preview. */
  followed: string | null;
};

/** How the settings and the following went. Neither can fail the import, which is already stored. */
export type Extras = { from: string; taken: string[]; following: boolean; failures: string[] };

export async function makePlan(from: string): Promise<Plan> {
  const [source] = (await call("import.detect", { from })).sources;
  if (!source) throw new Error(`${from} holds no OpenClaw history.`);
  const preview = await call("import.preview", { from: source.path });
  const offer: Pick<Plan, "groups" | "offerProblem"> = await call("import.offerSettings", {
    from: source.path,
  }).catch((error) => ({ groups: [], offerProblem: asError(error).message }));
  const { follow: followed } = await call("settings.get", {});
  const ticked = offer.groups.filter((group) => !group.caution).map((group) => group.id);
  return { source, preview, ...offer, ticked, follow: followed === source.path, followed };
}

export async function applyExtras({ source, groups, ticked, follow, followed }: Plan): Promise<Extras> {
  const from = source.path;
  const extras: Extras = { from, taken: [], following: followed === from, failures: [] };
  if (ticked.length > 0) {
    try {
      rememberSettings(await call("import.takeSettings", { from, groups: ticked }));
      extras.taken = groups.filter((group) => ticked.includes(group.id)).map((group) => group.title);
    } catch (error) {
      extras.failures.push(`The settings were not brought over. ${asError(error).message}`);
    }
  }
  if (follow !== extras.following) {
    try {
      rememberSettings(await call("import.follow", follow ? { from } : {}));
      extras.following = follow;
    } catch (error) {
      extras.failures.push(`Following did not ${follow ? "start" : "stop"}. ${asError(error).message}`);
    }
  }
  return extras;
}

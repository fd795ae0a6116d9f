import { Bot, Clock, type LucideIcon, MessageCircle, Users, Webhook } from "lucide-react";
import type { Kind, SessionRow } from "../api/generated";

export const KINDS: Record<Kind, { label: string; icon: LucideIcon }> = {
  direct: { label: "Direct", icon: MessageCircle },
  group: { label: "Group", icon: Users },
  cron: { label: "Scheduled", icon: Clock },
  hook: { label: "Webhook", icon: Webhook },
  subagent: { label: "Subagent", icon: Bot },
};

const BRANDS = ["WhatsApp", "iMessage", "WebChat", "IRC", "LINE"];

export const channelName = (id: string) =>
  BRANDS.find((brand) => brand.toLowerCase() === id) ?? id.replace(/^./, (letter) => letter.toUpperCase());

/** Where a chat comes from, leaving out what goes without saying: "work · Telegram · Group". */
export function origin(row: SessionRow): { text: string; icon: LucideIcon } {
  const { label, icon } = KINDS[row.kind];
  const channel = row.channel && channelName(row.channel);
  const kind = row.kind === "direct" && channel ? undefined : label;
  const agent = row.agentId === "main" ? undefined : row.agentId;
  return { text: [agent, channel, kind].filter(Boolean).join(" · "), icon };
}

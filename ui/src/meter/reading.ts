import type { SessionRow } from "../api/generated";
import { count, shortCount } from "../lib/format";

export type Usage = Pick<
  SessionRow,
  "totalTokens" | "totalTokensFresh" | "contextTokens" | "contextTokensKnown"
>;
export type Level = "normal" | "warning" | "alarm" | "unknown";

export type Reading = {
  level: Level;
  /** How much of the bar is filled, 0 to 100. */
  fill: number;
  /** "~42% of 200k" */
  brief: string;
  /** "~84,000 of 200,000 tokens" */
  exact: string;
  /** For tooltips and screen readers. */
  sentence: string;
};

const WARNING_ABOVE = 70;
const ALARM_ABOVE = 90;

export function read(usage: Usage): Reading {
  const { totalTokens: used, contextTokens: size } = usage;
  const estimated = !usage.totalTokensFresh && used > 0;
  const mark = estimated ? "~" : "";
  const spoken = `${estimated ? "About " : ""}${count(used)}`;

  // Only OpenClaw has chats with no count at all.
  if (used === 0 && !usage.totalTokensFresh && !usage.contextTokensKnown && size > 0) {
    const sentence = "The host counts this chat's tokens at its next reply.";
    return {
      level: "unknown",
      fill: 0,
      brief: `? of ${shortCount(size)}`,
      exact: "Not counted yet",
      sentence,
    };
  }

  if (!usage.contextTokensKnown || size <= 0) {
    return {
      level: "unknown",
      fill: 0,
      brief: `${mark}${shortCount(used)} of ?`,
      exact: `${mark}${count(used)} tokens, window unknown`,
      sentence: `${spoken} tokens used. The model's context window is unknown.`,
    };
  }

  const percent = (used * 100) / size;
  const rounded = Math.round(percent);
  const share = rounded === 0 && used > 0 ? "<1%" : `${mark}${count(rounded)}%`;
  const level = percent > ALARM_ABOVE ? "alarm" : percent > WARNING_ABOVE ? "warning" : "normal";
  const remarks = { normal: "", warning: " Filling up.", alarm: " Almost full." };
  const remark = used > size ? " Too large for the window until it is compacted." : remarks[level];
  return {
    level,
    fill: Math.min(100, percent),
    brief: `${share} of ${shortCount(size)}`,
    exact: `${mark}${count(used)} of ${count(size)} tokens`,
    sentence: `${spoken} of ${count(size)} tokens used (${count(rounded)}%).${remark}`,
  };
}

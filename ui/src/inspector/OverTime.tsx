import { useQuery } from "@tanstack/react-query";
import type { ContextPreview, Timeline, UsageSum } from "../api/generated";
import { Loaded } from "../components/Loaded";
import { count, dollars } from "../lib/format";
import { goToMessage } from "./messages";
import { Part } from "./Part";
import { timelineQuery } from "./queries";
import { SizeChart } from "./SizeChart";

export function OverTime({ preview: { sessionKey, threshold } }: { preview: ContextPreview }) {
  const timeline = useQuery(timelineQuery(sessionKey));
  const none = <p className="hint">Size, cache hits and cost appear once a provider has counted a reply.</p>;
  return (
    <Part title="Over time">
      <Loaded result={timeline} empty={({ points }) => points.length < 2 && !points[0]?.usage && none}>
        {(timeline) => (
          <>
            {timeline.points.length > 1 && (
              <SizeChart
                points={timeline.points}
                threshold={threshold}
                onOpen={(id) => goToMessage(sessionKey, id)}
              />
            )}
            <Usage timeline={timeline} />
          </>
        )}
      </Loaded>
    </Part>
  );
}

const cached = ({ prompt, cacheRead }: UsageSum) => `${Math.round((cacheRead * 100) / Math.max(1, prompt))}%`;

function Usage({ timeline: { points, total, hasMore } }: { timeline: Timeline }) {
  const replies = points.flatMap(({ usage }) => usage ?? []);
  const last = replies.at(-1);
  if (!last) return null;
  const line = (label: string, figure: (usage: UsageSum) => string) => (
    <tr>
      <th scope="row">{label}</th>
      <td>{figure(last)}</td>
      <td>{figure(total)}</td>
    </tr>
  );
  return (
    <table className="usage" data-testid="usage">
      <thead>
        <tr>
          <td />
          <th scope="col">Last reply</th>
          <th scope="col">{hasMore ? `Last ${count(replies.length)}` : "All replies"}</th>
        </tr>
      </thead>
      <tbody>
        {line("Tokens in", ({ prompt }) => count(prompt))}
        {line("From cache", cached)}
        {line("Tokens out", ({ output }) => count(output))}
        {line("Cost", ({ cost }) => (cost === undefined ? "Unknown" : dollars(cost)))}
      </tbody>
    </table>
  );
}

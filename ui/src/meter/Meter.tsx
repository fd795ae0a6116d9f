import { OctagonAlert, TriangleAlert } from "lucide-react";
import { read, type Usage } from "./reading";
import "./meter.css";

export function Meter({ usage, large = false }: { usage: Usage; large?: boolean }) {
  const { level, fill, brief, exact, sentence } = read(usage);
  return (
    <span
      className={large ? "meter meter-large" : "meter"}
      role="img"
      aria-label={`Context: ${sentence}`}
      title={sentence}
      data-testid={large ? "chat-meter" : "meter"}
      data-tokens={usage.totalTokens}
      data-window={usage.contextTokens}
      data-level={level}
    >
      <span className="meter-label">
        {level === "warning" && <TriangleAlert />}
        {level === "alarm" && <OctagonAlert />}
        {brief}
      </span>
      {large && <span className="meter-exact">{exact}</span>}
      <span className="meter-track">{fill > 0 && <span style={{ width: `${fill}%` }} />}</span>
    </span>
  );
}

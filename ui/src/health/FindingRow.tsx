import { CircleCheck, OctagonAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Finding } from "../api/generated";
import { type Screen, show, showSettings } from "../app/navigation";
import { Button } from "../components/Button";
import { Row } from "../components/Row";

export const LEVELS = {
  error: { icon: OctagonAlert, name: "Error", rank: 0 },
  warning: { icon: TriangleAlert, name: "Warning", rank: 1 },
  ok: { icon: CircleCheck, name: "Fine", rank: 2 },
};

const page = (label: string, screen: Screen) => ({ label, go: () => show(screen) });
const setting = (words: string) => ({ label: "Settings", go: () => showSettings(words) });

/** Where each kind of finding is dealt with. */
const PLACES: Record<string, { label: string; go: () => void }> = {
  model: page("Settings", "settings"),
  settings: page("Settings", "settings"),
  engine: page("Plugins", "plugins"),
  plugin: page("Plugins", "plugins"),
  embeddings: setting("recall by meaning"),
  device: setting("devices"),
  job: page("Schedules", "schedules"),
  migration: page("Recover…", "restore"),
};

/** `children` is the button for a finding that has no place of its own. */
export function FindingRow({ finding, children }: { finding: Finding; children?: ReactNode }) {
  const { id, level, title, remedy } = finding;
  const { icon, name } = LEVELS[level];
  const place = level === "ok" ? undefined : PLACES[id];
  return (
    <Row
      data-testid="finding"
      data-id={id}
      data-level={level}
      icon={icon}
      label={
        <>
          <span className="visually-hidden">{name}: </span>
          {title}
        </>
      }
      hint={remedy?.split("`").map((part, index) => (index % 2 ? <code key={part}>{part}</code> : part))}
    >
      {place ? <Button onClick={place.go}>{place.label}</Button> : children}
    </Row>
  );
}

import { Button } from "../components/Button";
import { CopyButton } from "../components/CopyButton";
import { Spinner } from "../components/Loaded";
import { Section } from "../components/Section";
import { shortId } from "../devices/describe";
import { stopConnecting } from "./connection";

export function Waiting({ deviceId, requestId }: { deviceId: string; requestId: string | undefined }) {
  const command = `creel devices approve ${requestId}`;
  return (
    <Section title="Waiting for approval" lead="The token is right. Now the owner must let this browser in.">
      <p className="selectable" data-testid="waiting">
        In Creel, open Settings and approve the device <code>{shortId(deviceId)}</code>. Or run this on the
        gateway’s host:
      </p>
      <div className="command with-icon">
        <code className="grow breakable selectable" data-testid="approve-command">
          {command}
        </code>
        <CopyButton text={command} label="Copy the command" />
      </div>
      <div className="buttons">
        <span className="hint with-icon" role="status">
          <Spinner /> This page goes on by itself.
        </span>
        <Button onClick={() => stopConnecting()}>Cancel</Button>
      </div>
    </Section>
  );
}

import { useMutation } from "@tanstack/react-query";
import { type ReactNode, type SyntheticEvent, useState } from "react";
import type { Obstacle, RemoteView } from "../api/generated";
import { Overlay } from "../app/overlay";
import { Button } from "../components/Button";
import { CopyButton } from "../components/CopyButton";
import { Field } from "../components/Field";
import { Spinner } from "../components/Loaded";
import { Logo } from "../components/Logo";
import { Notice } from "../components/Notice";
import { ConnectionsButton } from "./Connections";
import { remotes } from "./commands";
import "../wizard/wizard.css";

/** What stands between the window and its host, and the way past it. */
export function Unconnected({ view: { name, address, obstacle } }: { view: RemoteView }) {
  return (
    <main className="page wizard">
      <div className="page-column">
        <header className="wizard-header">
          <Logo />
          <div>
            <h1>{name}</h1>
            <p className="muted">{address}</p>
          </div>
        </header>
        <div className="card stack" data-testid="obstacle" data-kind={obstacle?.kind ?? "connecting"}>
          {obstacle ? <WayPast obstacle={obstacle} /> : <Busy>Connecting…</Busy>}
        </div>
        <div className="wizard-footer">
          <ConnectionsButton>Connections…</ConnectionsButton>
          <Button variant="quiet" data-testid="use-this-computer" onClick={() => remotes.choose(null)}>
            Back to this computer
          </Button>
        </div>
      </div>
      <Overlay />
    </main>
  );
}

function Busy({ children }: { children: ReactNode }) {
  return (
    <p className="with-icon muted" role="status">
      <Spinner /> {children}
    </p>
  );
}

function Copyable({ text, label }: { text: string; label: string }) {
  return (
    <div className="command with-icon">
      <code className="grow breakable selectable">{text}</code>
      <CopyButton text={text} label={label} />
    </div>
  );
}

function Approval({ requestId }: { requestId: string }) {
  return (
    <>
      <h2>Waiting for approval</h2>
      <p>The host has not seen this device before. Approve it in Creel’s window there, or run:</p>
      <Copyable text={`creel devices approve ${requestId}`} label="Copy Creel’s command" />
      <p>If the host runs OpenClaw:</p>
      <Copyable text={`openclaw devices approve ${requestId}`} label="Copy OpenClaw’s command" />
      <Busy>This goes on by itself once the device is approved.</Busy>
    </>
  );
}

const TITLES: Record<Obstacle["kind"], string> = {
  unreachable: "No answer",
  unapproved: "Not approved",
  unknownCertificate: "Check the certificate",
  changedCertificate: "The certificate has changed",
  token: "The host needs its token",
  refused: "Not connected",
};

function WayPast({ obstacle: { kind, message, fingerprint, requestId } }: { obstacle: Obstacle }) {
  const [token, setToken] = useState("");
  const retry = useMutation({
    mutationFn: () => remotes.retry({ fingerprint, token: token.trim() || undefined }),
    onSuccess: () => setToken(""),
  });
  if (requestId) return <Approval requestId={requestId} />;
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    retry.mutate();
  };
  return (
    <form className="stack" onSubmit={submit}>
      <h2>{TITLES[kind]}</h2>
      <Notice tone={kind === "unknownCertificate" ? "info" : "error"}>{message}</Notice>
      {fingerprint && (
        <>
          <p>
            Trust it only if <code>creel status</code> on the host shows this SHA-256 fingerprint:
          </p>
          <Copyable text={fingerprint} label="Copy the fingerprint" />
        </>
      )}
      {kind === "token" && (
        <Field label="Token" type="password" data-testid="token" value={token} onChange={setToken} />
      )}
      {kind === "unreachable" && <Busy>Creel keeps trying.</Busy>}
      {retry.error && <Notice tone="error">{retry.error.message}</Notice>}
      <div className="buttons">
        <Button
          type="submit"
          variant={kind === "changedCertificate" ? "danger" : "primary"}
          data-testid="go-on"
          disabled={retry.isPending}
        >
          {fingerprint ? "It matches: trust it" : "Try again"}
        </Button>
      </div>
    </form>
  );
}

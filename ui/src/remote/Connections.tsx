import { useMutation, useQuery } from "@tanstack/react-query";
import { Laptop, Plus, Server, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ConnectionInfo, KeySource, LinkState } from "../api/generated";
import { present } from "../app/overlay";
import { Button, IconButton } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Loaded, Spinner } from "../components/Loaded";
import { Row } from "../components/Row";
import { useStore } from "../lib/store";
import { ConnectionForm } from "./ConnectionForm";
import { remotes } from "./commands";
import { shown, software } from "./host";

export const showConnections = () =>
  present((close) => (
    <Dialog title="Connections" wide onClose={close}>
      <div className="stack">
        <Connections />
      </div>
    </Dialog>
  ));

export function ConnectionsButton({ children }: { children: ReactNode }) {
  return (
    <Button variant="quiet" data-testid="open-connections" onClick={showConnections}>
      <Server /> {children}
    </Button>
  );
}

export function Connections() {
  const list = useQuery({ queryKey: ["connections"], queryFn: remotes.list });
  const [adding, setAdding] = useState(false);
  const done = () => {
    setAdding(false);
    list.refetch();
  };
  if (adding) return <ConnectionForm onDone={done} />;
  return (
    <Loaded result={list}>
      {(connections) => (
        <>
          <ul className="rows">
            <Row
              icon={Laptop}
              label={<strong>This computer</strong>}
              hint="Its gateway and schedules keep running while another host is shown."
              data-testid="this-computer"
            >
              <Choose name={null} />
            </Row>
            {connections.map((connection) => (
              <Saved key={connection.name} connection={connection} onRemoved={done} />
            ))}
          </ul>
          <div className="buttons">
            <Button data-testid="add-connection" onClick={() => setAdding(true)}>
              <Plus /> Add a connection…
            </Button>
          </div>
        </>
      )}
    </Loaded>
  );
}

function Choose({ name }: { name: string | null }) {
  const choose = useMutation({ mutationFn: () => remotes.choose(name) });
  if ((useStore(shown)?.name ?? null) === name) return <span className="badge">Shown</span>;
  return (
    <>
      {choose.error && <span className="failed">{choose.error.message}</span>}
      <Button data-testid="use" aria-label={`Use ${name ?? "this computer"}`} onClick={() => choose.mutate()}>
        Use
      </Button>
    </>
  );
}

const TOKEN_NOTES: Partial<Record<KeySource, string>> = {
  memory: "There is no keychain, so its token is kept only until Creel quits.",
  missing: "Its token is not kept. You will be asked for it.",
  environment: "Its token comes from the environment.",
};

function verdict({ host, obstacle }: LinkState): string | undefined {
  if (host) return `Connected: ${software(host)}${host.stateDir ? `, state in ${host.stateDir}` : ""}.`;
  return obstacle?.fingerprint ? `${obstacle.message} Choose Use to check it.` : obstacle?.message;
}

function Saved({ connection, onRemoved }: { connection: ConnectionInfo; onRemoved: () => void }) {
  const { name, url, tokenSource, allowPlain } = connection;
  const test = useMutation({ mutationFn: () => remotes.test(name) });
  const remove = useMutation({ mutationFn: () => remotes.remove(name), onSuccess: onRemoved });
  const [removing, setRemoving] = useState(false);
  const error = remove.error ?? test.error;
  const label = (
    <>
      <strong>{name}</strong> <span className="muted">{url}</span>{" "}
      {allowPlain && url.startsWith("ws:") && <span className="badge badge-danger">Unencrypted</span>}
    </>
  );
  const hint = (
    <>
      <div>{removing ? "Removing it forgets its token and certificate." : TOKEN_NOTES[tokenSource]}</div>
      <div role="status" className={error || test.data?.obstacle ? "failed" : undefined}>
        {error?.message ?? (test.data && verdict(test.data))}
      </div>
    </>
  );
  return (
    <Row icon={Server} label={label} hint={hint} data-testid="connection" data-name={name}>
      {removing ? (
        <>
          <Button onClick={() => setRemoving(false)}>Keep</Button>
          <Button variant="danger" data-testid="confirm" onClick={() => remove.mutate()}>
            Remove
          </Button>
        </>
      ) : (
        <>
          <Button
            variant="quiet"
            aria-label={`Test ${name}`}
            data-testid="test"
            disabled={test.isPending}
            onClick={() => test.mutate()}
          >
            {test.isPending && <Spinner />} Test
          </Button>
          <Choose name={name} />
          <IconButton
            icon={Trash2}
            label={`Remove ${name}`}
            data-testid="remove"
            onClick={() => setRemoving(true)}
          />
        </>
      )}
    </Row>
  );
}

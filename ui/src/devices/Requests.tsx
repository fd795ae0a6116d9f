import { useMutation } from "@tanstack/react-query";
import { ShieldQuestionMark } from "lucide-react";
import { call } from "../api/client";
import type { PairingRequest } from "../api/generated";
import { Button } from "../components/Button";
import { Notice } from "../components/Notice";
import { Row } from "../components/Row";
import { accessOf, deviceName, shortId } from "./describe";
import { refetchDevices } from "./useDevices";
import "./devices.css";

const READ = "operator.read";

export function Requests({ pending }: { pending: PairingRequest[] }) {
  return (
    <div className="stack-tight">
      <ul className="rows" aria-label="Waiting for approval">
        {pending.map((request) => (
          <Request key={request.requestId} request={request} />
        ))}
      </ul>
      <p className="hint">
        A device chooses its own name. Approve it only if its screen shows the same id. Full access includes
        running commands on the gateway’s host.
      </p>
    </div>
  );
}

function Request({ request }: { request: PairingRequest }) {
  const { requestId, deviceId, remoteIp, scopes } = request;
  const answer = useMutation({
    mutationFn: (granted: string[] | null): Promise<unknown> =>
      granted
        ? call("device.pair.approve", { requestId, scopes: granted })
        : call("device.pair.reject", { requestId }),
    onSettled: refetchDevices,
  });
  const hint = (
    <div className="stack-tight">
      <span>
        <code title={deviceId}>{shortId(deviceId)}</code> · from {remoteIp} · asks for{" "}
        <strong title={scopes.join(", ")}>{accessOf(scopes)}</strong>
      </span>
      {answer.error && <Notice tone="error">{answer.error.message}</Notice>}
      <fieldset className="buttons pairing-answers" disabled={answer.isPending}>
        <Button data-testid="reject-device" onClick={() => answer.mutate(null)}>
          Reject
        </Button>
        {scopes.some((scope) => scope !== READ) && (
          <Button data-testid="approve-read-only" onClick={() => answer.mutate([READ])}>
            Approve read-only
          </Button>
        )}
        <Button variant="primary" data-testid="approve-device" onClick={() => answer.mutate(scopes)}>
          Approve
        </Button>
      </fieldset>
    </div>
  );
  return (
    <Row
      icon={ShieldQuestionMark}
      label={deviceName(request)}
      hint={hint}
      data-level="warning"
      data-testid="pairing-request"
      data-id={deviceId}
    />
  );
}

import { MonitorOff, MonitorSmartphone } from "lucide-react";
import { call } from "../api/client";
import type { PairedDevice } from "../api/generated";
import { present } from "../app/overlay";
import { Button } from "../components/Button";
import { FormDialog } from "../components/FormDialog";
import { Row } from "../components/Row";
import { fullTime } from "../lib/time";
import { accessOf, deviceName, shortId } from "./describe";
import { refetchDevices } from "./useDevices";

const ENDINGS = {
  Revoke: {
    method: "device.token.revoke",
    effect: "It is disconnected now, and stays out until you approve it again.",
  },
  Remove: {
    method: "device.pair.remove",
    effect: "It is disconnected and forgotten. With the gateway’s token, it can come back as a new device.",
  },
} as const;

export function Paired({ device, isThisOne }: { device: PairedDevice; isThisOne: boolean }) {
  const { deviceId, remoteIp, scopes, approvedAtMs, revokedAtMs, connected } = device;
  const name = deviceName(device);
  const standing = revokedAtMs
    ? `Revoked ${fullTime(revokedAtMs)}`
    : `${accessOf(scopes)} since ${fullTime(approvedAtMs)}`;
  const ending = (verb: keyof typeof ENDINGS) => {
    const { method, effect } = ENDINGS[verb];
    const work = () => call(method, { deviceId }).then(refetchDevices);
    const ask = (close: () => void) => (
      <FormDialog title={`${verb} ${name}?`} verb={verb} danger work={work} onClose={close}>
        <p>{effect}</p>
      </FormDialog>
    );
    return (
      <Button
        aria-label={`${verb} ${name}…`}
        data-testid={`${verb.toLowerCase()}-device`}
        onClick={() => present(ask)}
      >
        {verb}…
      </Button>
    );
  };
  return (
    <Row
      icon={revokedAtMs ? MonitorOff : MonitorSmartphone}
      label={
        <>
          {name} {connected && <span className="badge">{isThisOne ? "This browser" : "Connected"}</span>}
        </>
      }
      hint={
        <>
          <code title={deviceId}>{shortId(deviceId)}</code> · {remoteIp} · {standing}
        </>
      }
      data-testid="device"
      data-id={deviceId}
    >
      {!isThisOne && !revokedAtMs && ending("Revoke")}
      {!isThisOne && ending("Remove")}
    </Row>
  );
}

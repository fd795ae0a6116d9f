import { MonitorSmartphone } from "lucide-react";
import { useEffect } from "react";
import { present } from "../app/overlay";
import { Dialog } from "../components/Dialog";
import { Requests } from "./Requests";
import { useDevices } from "./useDevices";

const usePending = () => useDevices().data?.pending ?? [];

/** In the status bar. A request never opens a dialog by itself, where a stray key could answer it. */
export function PairingState() {
  const { length } = usePending();
  const label = length > 1 ? `${length} devices are waiting` : "A device is waiting";
  return (
    <>
      <span className="visually-hidden" role="status">
        {length > 0 && label}
      </span>
      {length > 0 && (
        <button
          type="button"
          className="status-item status-approval"
          data-testid="status-pairing"
          onClick={() => present((close) => <RequestsDialog onClose={close} />)}
        >
          <MonitorSmartphone /> {label}
        </button>
      )}
    </>
  );
}

function RequestsDialog({ onClose }: { onClose: () => void }) {
  const pending = usePending();
  useEffect(() => {
    if (pending.length === 0) onClose();
  }, [pending.length, onClose]);
  return (
    <Dialog title="Waiting for approval" onClose={onClose}>
      <Requests pending={pending} />
    </Dialog>
  );
}

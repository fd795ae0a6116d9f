import { useMutation } from "@tanstack/react-query";
import { RefreshCw, RefreshCwOff, TriangleAlert } from "lucide-react";
import { call } from "../api/client";
import { rememberSettings } from "../api/queries";
import { show } from "../app/navigation";
import { Button } from "../components/Button";
import { Row } from "../components/Row";
import { recheck } from "./queries";
import { useFollowing } from "./useFollowing";

export function Follow() {
  const following = useFollowing();
  const stop = useMutation({
    mutationFn: () => call("import.follow", {}),
    onSuccess(settings) {
      rememberSettings(settings);
      if (following?.problem) recheck();
    },
  });
  if (!following) {
    return (
      <Row
        icon={RefreshCwOff}
        label="No folder is being followed"
        hint="An import can keep following its source."
      >
        <Button onClick={() => show("import")}>Import…</Button>
      </Row>
    );
  }
  const problem = stop.error?.message ?? following.problem;
  return (
    <Row
      icon={problem ? TriangleAlert : RefreshCw}
      data-level={problem ? "warning" : "ok"}
      label={`Following ${following.from}`}
      hint={<span role="status">{problem ?? (following.checkedAt ? "Up to date." : "Catching up…")}</span>}
    >
      <Button data-testid="stop-following" disabled={stop.isPending} onClick={() => stop.mutate()}>
        Stop
      </Button>
    </Row>
  );
}

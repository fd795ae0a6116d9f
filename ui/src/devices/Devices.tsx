import { useMutation } from "@tanstack/react-query";
import { ExternalLink, LogOut } from "lucide-react";
import { call, failedWith, inBrowser, shell } from "../api/client";
import { Button } from "../components/Button";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Section } from "../components/Section";
import { useStore } from "../lib/store";
import { connection, signOut } from "../web/connection";
import { Paired } from "./Paired";
import { Requests } from "./Requests";
import { useDevices } from "./useDevices";

export function Devices() {
  const devices = useDevices();
  const here = useStore(connection);
  const ownId = "deviceId" in here && here.deviceId;
  return (
    <Section
      title="Devices"
      lead="Browsers and apps that use this gateway. One on another host needs your approval."
    >
      {failedWith(devices.error, "MISSING_SCOPE") ? (
        <p className="hint">Only a device with full access can see the others.</p>
      ) : (
        <Loaded result={devices}>
          {({ pending, paired }) => (
            <>
              {pending.length > 0 && <Requests pending={pending} />}
              {paired.length > 0 ? (
                <ul className="rows" aria-label="Paired">
                  {paired.map((device) => (
                    <Paired key={device.deviceId} device={device} isThisOne={device.deviceId === ownId} />
                  ))}
                </ul>
              ) : (
                <p className="hint">No device is paired.</p>
              )}
            </>
          )}
        </Loaded>
      )}
      {inBrowser ? <SignOut /> : <OpenInBrowser />}
    </Section>
  );
}

function SignOut() {
  return (
    <div className="buttons">
      <span className="hint">Signing out erases this browser’s key and drafts.</span>
      <Button data-testid="sign-out" onClick={signOut}>
        <LogOut /> Sign out
      </Button>
    </div>
  );
}

function OpenInBrowser() {
  const open = useMutation({ mutationFn: async () => shell.openLink((await call("web.link", {})).url) });
  return (
    <>
      {open.error && <Notice tone="error">{open.error.message}</Notice>}
      <div className="buttons">
        <Button data-testid="open-in-browser" disabled={open.isPending} onClick={() => open.mutate()}>
          <ExternalLink /> Open in a browser
        </Button>
      </div>
    </>
  );
}

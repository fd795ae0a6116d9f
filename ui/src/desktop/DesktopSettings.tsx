import { useMutation, useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { command } from "../api/client";
import type { Methods } from "../api/generated";
import { queryClient } from "../api/queries";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Section } from "../components/Section";
import { isRemote } from "../remote/host";

function callThisComputer<M extends keyof Methods>(method: M, params: Methods[M]["params"]) {
  return command<Methods[M]["result"]>("call", { method, params, onThisComputer: true });
}

export function DesktopSettings() {
  const login = useQuery({
    queryKey: ["desktop", "login"],
    queryFn: () => command<boolean>("starts_at_login"),
  });
  return (
    <Section title="Desktop">
      <Loaded result={login}>
        {(on) => (
          <Switch
            name="login"
            label="Start at login"
            help="Creel starts in the tray, so schedules and bridges work without its window."
            on={on}
            save={(on) => command("start_at_login", { on })}
          />
        )}
      </Loaded>
      {isRemote() && <Notifications />}
    </Section>
  );
}

/** They belong to this computer, so they are not among a remote host's settings. */
function Notifications() {
  const form = useQuery({
    queryKey: ["desktop", "notifications"],
    queryFn: () => callThisComputer("settings.fields", {}),
  });
  return (
    <Loaded result={form}>
      {({ fields }) =>
        fields
          .filter(({ key }) => key.startsWith("creel.notifications."))
          .map(({ key, label, help, value }) => (
            <Switch
              key={key}
              name={key}
              label={label}
              help={help}
              on={value === true}
              save={(value) => callThisComputer("settings.set", { key, value })}
            />
          ))
      }
    </Loaded>
  );
}

type SwitchProps = {
  name: string;
  label: string;
  help: string;
  on: boolean;
  save: (on: boolean) => Promise<unknown>;
};

function Switch({ name, label, help, on, save }: SwitchProps) {
  const id = useId();
  const saving = useMutation({
    mutationFn: save,
    onSettled: () => queryClient.invalidateQueries({ queryKey: ["desktop"] }),
  });
  return (
    <div className="setting">
      <div className="setting-text">
        <label htmlFor={id}>{label}</label>
        <p className="hint" id={`${id}-help`}>
          {help}
        </p>
      </div>
      <div className="setting-control">
        <input
          id={id}
          type="checkbox"
          className="switch"
          aria-describedby={`${id}-help`}
          data-testid="desktop-switch"
          data-name={name}
          checked={on}
          onChange={(event) => saving.mutate(event.target.checked)}
        />
      </div>
      {saving.error && <Notice tone="error">{saving.error.message}</Notice>}
    </div>
  );
}

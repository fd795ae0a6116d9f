import { useMutation } from "@tanstack/react-query";
import { type SyntheticEvent, useState } from "react";
import { Button } from "../components/Button";
import { Choice } from "../components/Choice";
import { Field } from "../components/Field";
import { Notice } from "../components/Notice";
import { remotes } from "./commands";

export function ConnectionForm({ onDone }: { onDone: () => void }) {
  const [name, setName] = useState("");
  const [url, setUrl] = useState("");
  const [token, setToken] = useState("");
  const [allowed, setAllowed] = useState(false);
  const isPlain = /^\s*ws:/i.test(url);
  const save = useMutation({
    mutationFn: () => remotes.add({ name, url, token, allowPlain: isPlain && allowed }),
    onSuccess: onDone,
  });
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    save.mutate();
  };
  return (
    <form className="stack" aria-label="New connection" onSubmit={submit}>
      <Field label="Name" placeholder="home" autoFocus data-testid="name" value={name} onChange={setName} />
      <Field
        label="Address"
        placeholder="wss://example.org:18790"
        hint="Through an SSH tunnel, it is ws://127.0.0.1 with the tunnel’s port."
        data-testid="url"
        value={url}
        onChange={setUrl}
      />
      {isPlain && (
        <Choice
          type="checkbox"
          label="Allow plain text on a private network"
          hint="A tunnel does not need this. Anyone on that network could read the token and your chats."
          checked={allowed}
          onChange={(event) => setAllowed(event.target.checked)}
        />
      )}
      <Field
        label="Token"
        type="password"
        hint="Creel’s is in gateway.json in the host’s state folder; OpenClaw’s is gateway.auth.token. It goes to the keychain."
        data-testid="token"
        value={token}
        onChange={setToken}
      />
      {save.error && <Notice tone="error">{save.error.message}</Notice>}
      <div className="buttons">
        <Button onClick={onDone}>Cancel</Button>
        <Button type="submit" variant="primary" data-testid="save-connection" disabled={save.isPending}>
          Save
        </Button>
      </div>
    </form>
  );
}

import { type SyntheticEvent, useState } from "react";
import { Button } from "../components/Button";
import { Field } from "../components/Field";
import { Notice } from "../components/Notice";
import { Section } from "../components/Section";
import { signIn } from "./connection";

export function SignIn({ problem }: { problem: string | undefined }) {
  const [token, setToken] = useState("");
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    if (token.trim()) void signIn(token.trim());
  };
  const hint = (
    <span className="selectable">
      It is in <code>gateway.json</code>, in the gateway’s state folder. Or run <code>creel dashboard</code>{" "}
      on its host, and open the link.
    </span>
  );
  return (
    <Section title="Sign in" lead="This browser gets a key of its own. The token is not kept.">
      <form className="stack" onSubmit={submit}>
        {problem && <Notice tone="error">{problem}</Notice>}
        <Field
          label="Gateway token"
          type="password"
          autoFocus
          data-testid="token"
          hint={hint}
          value={token}
          onChange={setToken}
        />
        <div className="buttons">
          <Button type="submit" variant="primary" data-testid="sign-in" disabled={!token.trim()}>
            Sign in
          </Button>
        </div>
      </form>
    </Section>
  );
}

import { useState } from "react";
import { call } from "../api/client";
import type { JsonValue } from "../api/generated";
import { Segments } from "../components/Choice";
import { Field, TextField } from "../components/Field";
import { FormDialog } from "../components/FormDialog";
import { Notice } from "../components/Notice";
import { type ServerDraft, serverOf } from "./serverDraft";

export function AddServer({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [draft, setDraft] = useState<ServerDraft>({ kind: "program", command: "", url: "", values: "" });
  const change = (part: Partial<ServerDraft>) => setDraft({ ...draft, ...part });
  const isProgram = draft.kind === "program";
  const ready = Boolean(name.trim() && (isProgram ? draft.command : draft.url).trim());
  const work = async () => call("mcp.add", { name, server: serverOf(draft) as JsonValue });
  return (
    <FormDialog title="Add an MCP server" verb="Try and add" wide ready={ready} work={work} onClose={onClose}>
      <Notice tone="warning">
        {isProgram ? "The program runs with your rights" : "What the agent passes to its tools is sent there"}
        , and the agent calls its tools without asking you. Add only a server that you trust.
      </Notice>
      <Segments
        label="Kind of server"
        options={["program", "address"]}
        value={draft.kind}
        onChange={(kind) => change({ kind })}
      />
      <Field label="Name" placeholder="files" data-testid="server-name" value={name} onChange={setName} />
      {isProgram ? (
        <Field
          label="Command"
          hint="Put quotes around anything with a space in it. No shell is involved."
          placeholder="npx -y @modelcontextprotocol/server-memory"
          data-testid="server-command"
          value={draft.command}
          onChange={(command) => change({ command })}
        />
      ) : (
        <Field
          label="Address"
          hint="It must speak streamable HTTP."
          placeholder="https://mcp.example.com/mcp"
          data-testid="server-url"
          value={draft.url}
          onChange={(url) => change({ url })}
        />
      )}
      <div className="stack-tight">
        <TextField
          label={isProgram ? "Environment variables" : "Headers"}
          placeholder={isProgram ? "API_KEY=…" : "Authorization: Bearer …"}
          rows={2}
          spellCheck={false}
          data-testid="server-values"
          value={draft.values}
          onChange={(values) => change({ values })}
        />
        <p className="hint">
          Optional, one a line. Keys go to the keychain; <code>{`\${NAME}`}</code> takes one from the
          environment.
        </p>
      </div>
    </FormDialog>
  );
}

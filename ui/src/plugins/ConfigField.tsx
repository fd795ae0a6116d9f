import { useId } from "react";
import { Button } from "../components/Button";
import { Select } from "../components/Select";
import { asText } from "./formValues";
import { KEPT_SECRET, type Leaf } from "./schemaFields";

type Props = { field: Leaf; text: string; error?: string; onChange: (text: string) => void };

const MAX_ROWS = 10;

function choiceLabel(value: unknown): string {
  if (typeof value === "boolean") return value ? "On" : "Off";
  return typeof value === "string" ? value : JSON.stringify(value);
}

function manner({ kind, schema: { minimum, maximum } }: Leaf, text: string): string {
  if (kind === "secret") return `It goes to the keychain. \${NAME} names a variable instead.`;
  if (kind === "list") return "One a line.";
  if (kind === "json")
    return text.includes(KEPT_SECRET) ? `JSON. Leave ${KEPT_SECRET} to keep a secret.` : "JSON.";
  if (kind !== "number") return "";
  if (minimum === undefined) return maximum === undefined ? "" : `At most ${maximum}.`;
  return maximum === undefined ? `At least ${minimum}.` : `From ${minimum} to ${maximum}.`;
}

export function ConfigField({ field, text, error, onChange }: Props) {
  const id = useId();
  const { kind, path, label, help, required, schema, choices } = field;
  const isKept = kind === "secret" && text === KEPT_SECRET;
  const placeholder = asText(field, schema.default) || field.placeholder;
  const shared = {
    id,
    "aria-invalid": Boolean(error),
    "aria-describedby": `${id}-error ${id}-hint`,
    "data-testid": `config-${path.join(".")}`,
  };
  const typed = {
    ...shared,
    className: "input",
    autoComplete: "off",
    autoCapitalize: "off",
    spellCheck: false,
    placeholder: isKept ? "Saved. Type to replace it." : placeholder,
    value: isKept ? "" : text,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  const unset = "default" in schema ? `Default (${choiceLabel(schema.default)})` : "Not set";
  const options = choices.map((value) => ({ value: asText(field, value), label: choiceLabel(value) }));
  const rows = Math.min(Math.max(text.split("\n").length, 2), MAX_ROWS);
  return (
    <div className="field config-field" data-kind={kind}>
      <label htmlFor={id}>
        {label} {required && <span className="badge">Required</span>}{" "}
        <code className="hint">{path.join(".")}</code>
      </label>
      <div className="field-row">
        {kind === "choice" ? (
          <Select
            {...shared}
            value={text}
            options={[{ value: "", label: unset }, ...options]}
            onChange={onChange}
          />
        ) : kind === "longText" || kind === "list" || kind === "json" ? (
          <textarea {...typed} rows={rows} />
        ) : (
          <input {...typed} type={kind === "secret" && !/^\$(\{|$)/.test(text) ? "password" : "text"} />
        )}
        {isKept && (
          <Button aria-label={`Clear ${label}`} onClick={() => onChange("")}>
            Clear
          </Button>
        )}
      </div>
      {error && (
        <p id={`${id}-error`} className="failed" role="alert" data-testid={`config-error-${path.join(".")}`}>
          {error}
        </p>
      )}
      <p id={`${id}-hint`} className="hint">
        {[help.replace(/[\p{L}\d)]$/u, "$&."), manner(field, text)].join(" ").trim()}
      </p>
    </div>
  );
}

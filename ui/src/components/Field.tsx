import { type ComponentProps, type ReactNode, useId } from "react";
import { Select, type SelectProps } from "./Select";

type Props = Omit<ComponentProps<"input">, "onChange"> & {
  label: ReactNode;
  hint?: ReactNode;
  /** A button beside the input. */
  action?: ReactNode;
  onChange: (value: string) => void;
};

export function Field({ label, hint, action, onChange, ...input }: Props) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <div className="field-row">
        <input
          id={id}
          className="input"
          aria-describedby={hint ? `${id}-hint` : undefined}
          autoComplete="off"
          autoCapitalize="off"
          autoCorrect="off"
          spellCheck={false}
          onChange={(event) => onChange(event.target.value)}
          {...input}
        />
        {action}
      </div>
      {hint && (
        <p id={`${id}-hint`} className="hint">
          {hint}
        </p>
      )}
    </div>
  );
}

export function SelectField<T extends string>({ label, ...select }: SelectProps<T> & { label: string }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <Select id={id} {...select} />
    </div>
  );
}

type TextProps = Omit<ComponentProps<"textarea">, "onChange"> & {
  label: string;
  onChange: (value: string) => void;
};

export function TextField({ label, onChange, ...area }: TextProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <textarea
        id={id}
        className="input"
        dir="auto"
        onChange={(event) => onChange(event.target.value)}
        {...area}
      />
    </div>
  );
}

import { type ComponentProps, type ReactNode, useId } from "react";

type ChoiceProps = ComponentProps<"input"> & { label: ReactNode; hint: ReactNode };

/** A radio button or checkbox with a line of explanation. */
export function Choice({ label, hint, type = "radio", ...input }: ChoiceProps) {
  return (
    <label className="choice">
      <input type={type} {...input} />
      <span>
        <strong>{label}</strong>
        <span className="hint">{hint}</span>
      </span>
    </label>
  );
}

type SegmentsProps<T> = { label: string; options: readonly T[]; value: T; onChange: (value: T) => void };

export function Segments<T extends string>({ label, options, value, onChange }: SegmentsProps<T>) {
  const name = useId();
  return (
    <div className="segments" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option}>
          <input
            type="radio"
            name={name}
            value={option}
            checked={option === value}
            onChange={() => onChange(option)}
          />
          <span>{option}</span>
        </label>
      ))}
    </div>
  );
}

import { ChevronDown } from "lucide-react";
import type { ComponentProps } from "react";

export type SelectProps<T> = Omit<ComponentProps<"select">, "onChange"> & {
  value: T;
  options: readonly { value: T; label?: string }[];
  /** Drawn as a line of text, as wide as its value. */
  quiet?: boolean;
  /** Shown in place of the chosen option, where there is little room. */
  brief?: string;
  onChange: (value: T) => void;
};

/** The system's own menu, laid unseen over a box in the window's colours. */
export function Select<T extends string>({ options, quiet, brief, onChange, ...select }: SelectProps<T>) {
  const chosen = options.find(({ value }) => value === select.value);
  return (
    <span className={`select ${quiet ? "select-quiet" : "input"}`}>
      <span className="truncate grow" aria-hidden>
        {brief ?? chosen?.label ?? select.value}
      </span>
      <ChevronDown />
      <select {...select} onChange={(event) => onChange(event.target.value as T)}>
        {options.map(({ value, label }) => (
          <option key={value} value={value}>
            {label ?? value}
          </option>
        ))}
      </select>
    </span>
  );
}

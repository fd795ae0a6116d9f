import { ChevronDown } from "lucide-react";
import type { ComponentProps } from "react";

type Props = Omit<ComponentProps<"select">, "onChange"> & {
  value: string;
  options: readonly { value: string; label?: string }[];
  /** Drawn as a line of text, as wide as its value. */
  quiet?: boolean;
  onChange: (value: string) => void;
};

/** The system's own menu, laid unseen over a box in the window's colours. */
export function Select({ options, quiet, onChange, ...select }: Props) {
  const chosen = options.find(({ value }) => value === select.value);
  return (
    <span className={`select ${quiet ? "select-quiet" : "input"}`}>
      <span className="truncate grow" aria-hidden>
        {chosen?.label ?? select.value}
      </span>
      <ChevronDown />
      <select {...select} onChange={(event) => onChange(event.target.value)}>
        {options.map(({ value, label }) => (
          <option key={value} value={value}>
            {label ?? value}
          </option>
        ))}
      </select>
    </span>
  );
}

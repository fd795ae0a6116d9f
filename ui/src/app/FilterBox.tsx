import { SearchIcon } from "lucide-react";
import type { ComponentProps } from "react";

type Props = Omit<ComponentProps<"input">, "onChange"> & { label: string; onChange: (value: string) => void };

/** Narrows a page. Esc clears it before it closes the page. */
export function FilterBox({ label, onChange, ...input }: Props) {
  return (
    <div className="filter-box">
      <SearchIcon />
      <input
        className="input"
        aria-label={label}
        placeholder={label}
        autoComplete="off"
        spellCheck={false}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Escape" || !input.value) return;
          event.preventDefault();
          onChange("");
        }}
        {...input}
      />
    </div>
  );
}

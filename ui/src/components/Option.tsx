import type { ComponentProps } from "react";

type Props = ComponentProps<"div"> & {
  selected: boolean /** Under the keyboard's cursor. */;
  active: boolean;
};

/** An item of a list box. The focus stays on the list, which takes the keys. */
export function Option({ selected, active, className = "", ...props }: Props) {
  return (
    // biome-ignore lint/a11y/useFocusableInteractive: the list points here with aria-activedescendant
    <div
      role="option"
      className={`option ${className}`}
      aria-selected={selected}
      data-active={active}
      {...props}
    />
  );
}

import { Ellipsis, type LucideIcon } from "lucide-react";
import { type ComponentProps, Fragment, type KeyboardEvent, useLayoutEffect } from "react";
import { present } from "../app/overlay";
import { moveCursor } from "../lib/keys";
import { type Ability, lack } from "../remote/host";
import { forbids } from "../web/access";
import { IconButton } from "./Button";
import { useModal } from "./Dialog";

export type MenuItem = {
  id: string;
  icon: LucideIcon;
  label: string;
  hint?: string;
  danger?: boolean;
  disabled?: boolean;
  /** On a host that lacks this, the item is disabled and says why. A device that may not use it is not shown it. */
  needs?: Ability;
  run: () => void;
};

/** Groups of items, with a line between them. What is `false` does not apply, and is left out. */
export type MenuGroups = (MenuItem | false)[][];

type Point = { x: number; y: number };

const EDGE_PX = 8;

export const offered = (items: (MenuItem | false)[]) =>
  items.filter((item): item is MenuItem => item !== false && !forbids(item.needs));

export function openMenu(at: Point | Element, label: string, groups: MenuGroups) {
  const box = at instanceof Element ? at.getBoundingClientRect() : new DOMRect(at.x, at.y);
  const filled = groups.map(offered).filter((group) => group[0]);
  if (filled[0]) present((close) => <Menu anchor={box} label={label} groups={filled} onClose={close} />);
}

type ButtonProps = ComponentProps<"button"> & { label: string; groups: () => MenuGroups };

export function MenuButton({ label, groups, ...button }: ButtonProps) {
  return (
    <IconButton
      icon={Ellipsis}
      label={label}
      aria-haspopup="menu"
      onClick={(event) => {
        event.stopPropagation();
        openMenu(event.currentTarget, label, groups());
      }}
      {...button}
    />
  );
}

type Props = { anchor: DOMRect; label: string; groups: MenuItem[][]; onClose: () => void };

function Menu({ anchor, label, groups, onClose }: Props) {
  const ref = useModal();
  useLayoutEffect(() => {
    if (!ref.current) return;
    const { offsetWidth: width, offsetHeight: height, style } = ref.current;
    const below = anchor.bottom + height + EDGE_PX <= innerHeight;
    style.left = `${Math.min(anchor.left, innerWidth - width - EDGE_PX)}px`;
    style.top = `${Math.max(EDGE_PX, below ? anchor.bottom : anchor.top - height)}px`;
  }, [ref, anchor]);

  const onKeyDown = (event: KeyboardEvent) => {
    const buttons = Array.from(event.currentTarget.querySelectorAll<HTMLElement>("button:enabled"));
    const next = moveCursor(event.key, buttons.indexOf(event.target as HTMLElement), buttons.length);
    if (next !== undefined) buttons[next]?.focus();
    else if (event.key === "Tab") onClose();
    else return;
    event.preventDefault();
  };

  return (
    <dialog
      ref={ref}
      className="menu"
      aria-label={label}
      onCancel={onClose}
      onClick={onClose}
      onContextMenu={(event) => event.preventDefault()}
      onKeyDown={onKeyDown}
    >
      <div role="menu" aria-label={label}>
        {groups.map((group, index) => (
          <Fragment key={group[0]?.id}>
            {index > 0 && <hr />}
            {group.map(({ id, icon: Icon, label, hint, danger, disabled, needs, run }) => (
              <button
                key={id}
                type="button"
                role="menuitem"
                data-testid={`menu-${id}`}
                data-danger={danger}
                disabled={disabled || Boolean(lack(needs))}
                onClick={run}
              >
                <Icon />
                <span className="truncate">{label}</span>
                {(lack(needs) ?? hint) && <span className="hint">{lack(needs) ?? hint}</span>}
              </button>
            ))}
          </Fragment>
        ))}
      </div>
    </dialog>
  );
}

import { useMutation } from "@tanstack/react-query";
import { FolderOpen } from "lucide-react";
import type { ComponentProps } from "react";
import { shell } from "../api/client";
import { shown } from "../remote/host";
import { Button } from "./Button";
import { Field } from "./Field";
import { Notice } from "./Notice";

type Props = Omit<ComponentProps<typeof Field>, "action"> & { pickerTitle: string };

/** A folder that can be typed, or picked in the system's dialog. */
export function FolderField({ pickerTitle, ...field }: Props) {
  const browse = useMutation({
    mutationFn: async () => shell.pickFolder?.(pickerTitle),
    onSuccess: (path) => path && field.onChange(path),
  });
  const host = shell.pickFolder ? shown.get()?.name : location.hostname;
  if (host) return <Field hint={`A path on ${host}, where the gateway runs.`} {...field} />;
  return (
    <>
      <Field
        {...field}
        action={
          <Button disabled={browse.isPending} onClick={() => browse.mutate()}>
            <FolderOpen /> Browse…
          </Button>
        }
      />
      {browse.error && <Notice tone="error">{browse.error.message}</Notice>}
    </>
  );
}

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useAfterPaint } from "../lib/hooks";
import { Loaded } from "./Loaded";

type Props<Code> = { name: string; load: () => Promise<Code>; children: (code: Code) => ReactNode };

/** Reads code once what surrounds it is on screen. React's `lazy` would hold it back for 300 ms after its fallback. */
export function Deferred<Code>({ name, load, children }: Props<Code>) {
  const enabled = useAfterPaint();
  const code = useQuery({
    queryKey: ["code", name],
    queryFn: load,
    enabled,
    staleTime: Infinity,
    gcTime: Infinity,
  });
  return <Loaded result={code}>{children}</Loaded>;
}

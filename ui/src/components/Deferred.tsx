import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Loaded } from "./Loaded";

type Props<Code> = { name: string; load: () => Promise<Code>; children: (code: Code) => ReactNode };

/** Reads code when it is first drawn. React's `lazy` would hold it back for 300 ms after its fallback. */
export function Deferred<Code>({ name, load, children }: Props<Code>) {
  const code = useQuery({ queryKey: ["code", name], queryFn: load, staleTime: Infinity, gcTime: Infinity });
  return <Loaded result={code}>{children}</Loaded>;
}

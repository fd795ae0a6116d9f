import { useQuery } from "@tanstack/react-query";
import { Loaded } from "../components/Loaded";
import { Needs } from "../remote/Needs";
import { type PageId, pageEntry } from "./pages";

export function PageScreen({ id }: { id: PageId }) {
  const { label, needs, load } = pageEntry(id);
  // `lazy` would hold the page back for 300 ms after its fallback.
  const code = useQuery({ queryKey: ["page", id], queryFn: load, staleTime: Infinity, gcTime: Infinity });
  return (
    <Needs method={needs} page={label}>
      <Loaded result={code}>{(Screen) => <Screen />}</Loaded>
    </Needs>
  );
}

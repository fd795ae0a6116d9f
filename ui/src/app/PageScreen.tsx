import { Deferred } from "../components/Deferred";
import { Needs } from "../remote/Needs";
import { type PageId, pageEntry } from "./pages";

export function PageScreen({ id }: { id: PageId }) {
  const { label, needs, load } = pageEntry(id);
  return (
    <Needs method={needs} page={label}>
      <Deferred name={id} load={load}>
        {(Screen) => <Screen />}
      </Deferred>
    </Needs>
  );
}

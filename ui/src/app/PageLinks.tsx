import { Ellipsis } from "lucide-react";
import { Button } from "../components/Button";
import { openMenu } from "../components/Menu";
import { useStore } from "../lib/store";
import { tooltip, useAction } from "./actions";
import { navigation, show } from "./navigation";
import { PAGE_IDS, type PageId, pageEntry } from "./pages";

export function PageLinks() {
  const { screen } = useStore(navigation);
  const others = PAGE_IDS.filter((id) => !pageEntry(id).inBar);
  const items = others.map((id) => {
    const { icon, label, hint } = pageEntry(id);
    return { id, icon, label, hint, run: () => show(id) };
  });
  return (
    <div className="page-links">
      {PAGE_IDS.map((id) => (
        <PageLink key={id} id={id} />
      ))}
      <Button
        variant="quiet"
        data-testid="more-pages"
        aria-haspopup="menu"
        aria-current={others.some((id) => id === screen) && "page"}
        onClick={(event) => openMenu(event.currentTarget, "More pages", [items])}
      >
        <Ellipsis /> More
      </Button>
    </div>
  );
}

function PageLink({ id }: { id: PageId }) {
  const { screen } = useStore(navigation);
  const { icon: Icon, label, inBar } = pageEntry(id);
  useAction(id, () => show(id));
  if (!inBar) return null;
  return (
    <Button
      variant="quiet"
      data-testid={`open-${id}`}
      title={tooltip(id)}
      aria-current={screen === id && "page"}
      onClick={() => show(id)}
    >
      <Icon /> {label}
    </Button>
  );
}

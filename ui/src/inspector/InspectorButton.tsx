import { useQuery } from "@tanstack/react-query";
import { PanelRight } from "lucide-react";
import { tooltip, useAction } from "../app/actions";
import { useIsDrawn } from "../chat/drawn";
import { IconButton } from "../components/Button";
import { useStore } from "../lib/store";
import { contextQuery } from "./queries";
import { inspectorOpen, toggleInspector } from "./visibility";

export function InspectorButton({ sessionKey, stored }: { sessionKey: string; stored: boolean }) {
  const open = useStore(inspectorOpen);
  const trouble = useQuery({ ...contextQuery(sessionKey), enabled: useIsDrawn(sessionKey) && stored }).data
    ?.findings[0];
  useAction("inspector", toggleInspector);
  return (
    <IconButton
      icon={PanelRight}
      label={trouble ? `${tooltip("inspector")}. ${trouble.title}` : tooltip("inspector")}
      aria-pressed={open}
      data-testid="toggle-inspector"
      data-trouble={trouble !== undefined}
      onClick={toggleInspector}
    />
  );
}

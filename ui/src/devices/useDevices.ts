import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { call } from "../api/client";
import { mayHaveMissedEvents, subscribe } from "../api/events";
import { queryClient } from "../api/queries";

const queryKey = ["devices"];

export async function refetchDevices() {
  // An answer already on its way may predate the change.
  await queryClient.cancelQueries({ queryKey });
  await queryClient.invalidateQueries({ queryKey });
}

export function useDevices() {
  useEffect(
    () =>
      subscribe((event) => {
        if (event.event.startsWith("device.pair.") || mayHaveMissedEvents(event)) void refetchDevices();
      }),
    [],
  );
  return useQuery({ queryKey, queryFn: () => call("device.pair.list", {}) });
}

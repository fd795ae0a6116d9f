import { useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import { lack } from "../remote/host";

export const usePlugins = () =>
  useQuery({
    queryKey: ["plugins", "list"],
    queryFn: () => call("plugins.list", {}),
    enabled: !lack("plugins.list"),
  });

export const useMcpServers = () =>
  useQuery({ queryKey: ["plugins", "mcp"], queryFn: () => call("mcp.list", {}), enabled: !lack("mcp.list") });

import { useQuery } from "@tanstack/react-query";
import { call } from "../api/client";
import { lack } from "../remote/host";

export const useMcpServers = () =>
  useQuery({ queryKey: ["plugins", "mcp"], queryFn: () => call("mcp.list", {}), enabled: !lack("mcp.list") });

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { words } from "../messages/localization.ts";
import { systemCode, WfeError } from "../messages/wfe-error.ts";
import type { DashboardContext } from "./find-run-or-template.ts";
import { routes } from "./routes.ts";
import { RunLister } from "./run-list.ts";

/** A fixed port is tried first, because a browser keeps the chosen language and theme per port. */
const DEFAULT_PORT = 4733;
const LOOPBACK = "127.0.0.1";

async function listen(server: Server, port: number | undefined): Promise<void> {
  const another = words("Choose another with --port, or leave the flag out.", "请用 --port 另选一个，或去掉该选项。");
  if (port !== undefined && port > 65_535)
    throw new WfeError("usage", words(`There is no port ${port}.`, `不存在端口 ${port}。`), another);
  try {
    await once(server.listen(port ?? DEFAULT_PORT, LOOPBACK), "listening");
  } catch (error) {
    const code = systemCode(error);
    if (code !== "EADDRINUSE" && code !== "EACCES") throw error;
    if (port === undefined) return listen(server, 0);
    const what =
      code === "EADDRINUSE"
        ? words(`Port ${port} is in use.`, `端口 ${port} 已被占用。`)
        : words(`You may not use port ${port}.`, `无权使用端口 ${port}。`);
    throw new WfeError("port-unavailable", what, another);
  }
}

export async function serveDashboard(
  context: DashboardContext,
  port: number | undefined,
): Promise<{ url: string; close(): Promise<void> }> {
  const token = randomBytes(24).toString("base64url");
  const lister = new RunLister(context.home);
  const server = createServer(getRequestListener(routes(context, lister, token).fetch));
  await listen(server, port);
  lister.warmCache();
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await Promise.all([closed, lister.close()]);
    },
  };
}

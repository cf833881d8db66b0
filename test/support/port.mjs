import { once } from "node:events";
import { createServer } from "node:net";

// Below the range from which systems hand out ports, and ten apart for each process.
let next = 10_000 + (process.pid % 2000) * 10;

/** A free port of loopback that stays free while its server is down: no `listen(0)` and no connection is given it. */
export async function quietPort() {
  for (;;) {
    const port = next++;
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
      await once(server.close(), "close");
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}

// The server's address and credentials, from the environment variables that Temporal's own tools read.
import { readFileSync } from "node:fs";
import { WfeError } from "../../messages/error.ts";
import { oneLine } from "../../messages/text.ts";
import { words } from "../../messages/words.ts";
import type { TemporalBackend } from "./protocol.ts";

/** A run stores these. Credentials are read from the environment each time, and never stored. */
export type TemporalServer = Pick<TemporalBackend, "address" | "namespace" | "taskQueue">;

export const serverAt = (address: string | undefined): TemporalServer => ({
  address: address || process.env.TEMPORAL_ADDRESS || "localhost:7233",
  namespace: process.env.TEMPORAL_NAMESPACE || "default",
  taskQueue: process.env.TEMPORAL_TASK_QUEUE || "wfe",
});

function pem(name: string): Buffer | undefined {
  const [data, path] = [process.env[`TEMPORAL_TLS_${name}_DATA`], process.env[`TEMPORAL_TLS_${name}_PATH`]];
  if (data) return Buffer.from(data);
  return path ? readFileSync(path) : undefined;
}

interface TlsOptions {
  serverRootCACertificate?: Buffer;
  serverNameOverride?: string;
  clientCertPair?: { crt: Buffer; key: Buffer };
}

/** TLS is on with an API key or any TLS setting, unless `TEMPORAL_TLS` is false. */
export function connectionOptions({ address }: TemporalServer): {
  address: string;
  apiKey?: string;
  tls: TlsOptions | false;
} {
  const apiKey = process.env.TEMPORAL_API_KEY || undefined;
  const [crt, key] = [pem("CLIENT_CERT"), pem("CLIENT_KEY")];
  if (Boolean(crt) !== Boolean(key)) {
    throw new WfeError(
      "temporal-unreachable",
      words(
        "A client certificate needs its key, and only one of them is set.",
        "客户端证书须与私钥成对，现在只设置了其中之一。",
      ),
      words(
        "Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH.",
        "请同时设置 TEMPORAL_TLS_CLIENT_CERT_PATH 和 TEMPORAL_TLS_CLIENT_KEY_PATH。",
      ),
    );
  }
  const tls: TlsOptions = {
    serverRootCACertificate: pem("SERVER_CA_CERT"),
    serverNameOverride: process.env.TEMPORAL_TLS_SERVER_NAME || undefined,
    clientCertPair: crt && key && { crt, key },
  };
  const wanted = process.env.TEMPORAL_TLS;
  const isOn = wanted ? !/^(?:false|0)$/i.test(wanted) : Boolean(apiKey) || Object.values(tls).some(Boolean);
  return { address, apiKey, tls: isOn && tls };
}

/** The SDK wraps the reason in errors of its own. */
export function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? rootCause(error.cause) : error.message;
}

export function unreachable({ address, namespace }: TemporalServer, error: unknown): WfeError {
  if (error instanceof WfeError) return error;
  const why = oneLine(rootCause(error), 300);
  return new WfeError(
    "temporal-unreachable",
    words(
      `Temporal at ${address} (namespace ${namespace}) cannot be used: ${why}`,
      `无法使用 ${address} 上的 Temporal（命名空间 ${namespace}）：${why}`,
    ),
    words(
      "Check that the server runs, and TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS*.",
      "请确认服务器正在运行，并检查 TEMPORAL_ADDRESS、TEMPORAL_NAMESPACE、TEMPORAL_API_KEY 和 TEMPORAL_TLS*。",
    ),
  );
}

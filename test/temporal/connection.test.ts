import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { expect, onTestFinished } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { team, temporal, test } from "../support/temporal.ts";

/** The server behind mutual TLS. Gives its address, and the settings that let one in. */
async function guardedServer() {
  const { root } = sandbox();
  const [cert, key] = [join(root, "cert.pem"), join(root, "key.pem")];
  const subject = "-subj /CN=temporal.test -addext subjectAltName=DNS:temporal.test -addext basicConstraints=CA:FALSE";
  const args = `req -x509 -newkey rsa:2048 -nodes -days 2 ${subject}`.split(" ");
  execFileSync("openssl", [...args, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const own = { cert: readFileSync(cert), key: readFileSync(key), ca: readFileSync(cert) };
  const guard = createServer({ ...own, requestCert: true, ALPNProtocols: ["h2"] }, (outer) => {
    const inner = connect(Number(temporal.address.split(":")[1]), "127.0.0.1");
    outer.on("error", () => inner.destroy()).pipe(inner);
    inner.on("error", () => outer.destroy()).pipe(outer);
  }).listen(0, "127.0.0.1");
  await once(guard, "listening");
  onTestFinished(() => void guard.close());
  const env = {
    TEMPORAL_TLS_SERVER_NAME: "temporal.test",
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_KEY_DATA: `${own.key}`,
    TEMPORAL_API_KEY: "an-api-key-12345",
  };
  return { address: `127.0.0.1:${guard.address().port}`, env };
}

test("runs wait for a worker, which comes over mutual TLS, lacks their folder, and ends the one that was cancelled", async () => {
  const { address, env } = await guardedServer();
  const crew = team(address);
  const box = crew.client();
  Object.assign(box.env, env);
  box.template("one", "steps: [{ id: one, run: pwd }]");
  const cwd = join(box.root, "only-here");
  mkdirSync(cwd);
  const start = () => box.wfe(["run", "one", "--temporal", "--detach"], { cwd });
  const [kept, unwanted] = await Promise.all([start(), start()]);
  expect(kept.stderr).toContain(`Start one: wfe worker --temporal ${address}`);
  expect((await box.wfe(["cancel", unwanted.stdout.trim()])).stderr).toContain("The first to start ends the run");
  rmSync(cwd, { recursive: true });

  const worker = await crew.hire({ env });
  expect((await box.reaches(kept.stdout.trim(), "completed")).steps.one.result).toContain(worker.home);
  expect((await box.reaches(unwanted.stdout.trim(), "failed")).steps.one.status).toBe("pending");
  expect(box.read(kept.stdout.trim())).not.toContain(env.TEMPORAL_API_KEY);
});

import { basename } from "node:path";
import { expect } from "vitest";
import { until } from "../support/sandbox.ts";
import { team, test } from "../support/temporal.ts";

const crew = team();

test("the dashboard follows a run on Temporal, shows its branch's diff, answers it and redoes a step", async () => {
  await crew.hire();
  const box = crew.client({ "a.txt": "a\n" });
  box.template(
    "edit",
    'steps: [{ id: edit, run: "echo more | tee -a a.txt" }, { id: ok, depends_on: edit, approval: Ship? }]',
  );
  const run = `runs/${basename(await box.detach("edit"), ".json")}`;
  box.write("mine.txt", "not the run's\n");
  const ui = box.start(["ui", "--port", "0"]);
  const url = await until(() => /^http.*\n/.exec(ui.output.stdout)?.[0].trim());
  // The server closes a kept connection after five idle seconds.
  const headers = { connection: "close" };
  async function api(path, body) {
    const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
    return (await fetch(url.replace("/?", `/api/${path}?`), request)).json();
  }

  await until(async () => (await api("runs")).sections[0].rows[0].standing === "approval");
  const { diff, branch } = await api(`${run}/changes`);
  expect(branch).toBe(box.branches()[0]);
  expect(diff).toContain("+more");
  expect(diff).not.toContain("mine.txt");
  expect((await api(`${run}/logs/1`)).text).toContain("more");

  await api(`${run}/answer`, { step: "ok", attempt: 2, approved: true, goOn: true });
  await until(async () => (await api(run)).standing === "completed");
  await api(`${run}/resume`, { from: "ok" });
  await until(async () => (await api(run)).standing === "approval");
  await api(`${run}/cancel`, {});
  expect(await api(run)).toMatchObject({ cancelled: true });
});

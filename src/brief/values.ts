// What a step's variables stand for.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { declared, isInstance, kindOf, lastChildren, lineage, parentOf, sibling, workplaceOf } from "../core/nodes.ts";
import type { Node } from "../core/run.ts";
import { stepStatusOf } from "../core/status.ts";
import type { Json } from "../core/workflow.ts";
import { makePrivateFolder } from "../files/write.ts";
import { ensureRunFolder } from "../store/folder.ts";
import { scratchFolder } from "../store/paths.ts";
import { cwdOf, type Place, siteOf } from "../store/place.ts";
import { wholeResult } from "../store/results.ts";
import { revealSecrets } from "../store/secret-inputs.ts";
import type { RunField, Scope, StepValues } from "../template/scope.ts";

/** A parent's result is made of its children's. A skipped step's is empty, whatever it failed with. */
export function valuesOf(place: Pick<Place, "path" | "run">, node: Node): StepValues {
  const status = stepStatusOf(place.run, node);
  const isEach = kindOf(node) === "each";
  if (status === "skipped") return { status, result: "", data: isEach ? [] : null, ...(isEach && { results: [] }) };
  if (!node.children) {
    const { text, data = null } = wholeResult(place.path, node.progress.result ?? { text: "" });
    return { status, result: text, data };
  }
  const children = lastChildren(node).map((child) => ({ id: child.step.id, ...valuesOf(place, child) }));
  const results = children.map((child) => child.result);
  const result = results.filter(Boolean).join("\n\n");
  if (isEach) return { status, result, results, data: children.map((child) => child.data) };
  const data =
    children.length === 1 ? children[0]?.data : Object.fromEntries(children.map((child) => [child.id, child.data]));
  return { status, result, data: data ?? null };
}

export function ensureScratchFolder(path: string): string {
  ensureRunFolder(path);
  makePrivateFolder(scratchFolder(path));
  return scratchFolder(path);
}

/** It lies in `run.dir`, which agents may read and which travels to Temporal's workers. */
export const conversationFile = (path: string): string => join(scratchFolder(path), "claude-code-conversation.md");

export async function activityOf(place: Place, date: string): Promise<Json> {
  if (place.imagined) return { runs: [], repositories: [] };
  return (await import("./activity.ts")).activityOn(date, place, ensureScratchFolder(place.path));
}

async function gitField({ path, run }: Place, field: "changed" | "diff", node: Node | undefined): Promise<Json> {
  const site = siteOf(path, run, node);
  if (!site) return field === "changed" ? [] : "";
  const { changedFiles, diffSince } = await import("../workspace/changes.ts");
  ensureRunFolder(path);
  return field === "changed" ? changedFiles(site) : diffSince(site);
}

export function runField(place: Place, field: RunField, node?: Node): Json | Promise<Json> {
  const { run } = place;
  switch (field) {
    case "id":
      return run.id;
    case "cwd":
      return cwdOf(run, node);
    case "started_in":
      return run.startedIn ?? cwdOf(run);
    case "home":
      return run.home;
    case "dir":
      return ensureScratchFolder(place.path);
    case "conversation":
      return existsSync(conversationFile(place.path)) ? conversationFile(place.path) : "";
    case "root":
      return workplaceOf(run, node).baseline?.root ?? cwdOf(run, node);
    case "base":
      return workplaceOf(run, node).baseline?.head ?? "";
    case "dirty":
      return workplaceOf(run, node).baseline?.dirty ?? [];
    default:
      return gitField(place, field, node);
  }
}

export function scopeOf(place: Place, node: Node): Scope {
  const { run } = place;
  const workflowStep = parentOf(declared(node));
  return {
    inputs: revealSecrets(workflowStep?.progress.expansion?.inputs ?? run.inputs),
    today: run.today,
    loop: lineage(node).reduce((sum, each) => sum + (each.progress.resets ?? 0), 0),
    ...(isInstance(node) && { item: declared(node).progress.expansion?.items?.[node.position], index: node.position }),
    run: (field) => runField(place, field, node),
    activity: (date) => activityOf(place, date),
    step(id) {
      const other = sibling(run, node, id);
      return other && valuesOf(place, other);
    },
  };
}

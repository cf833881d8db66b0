import { resolve } from "node:path";
import { scopeOf } from "../brief/values.ts";
import { accessOf, isCapped } from "../core/access.ts";
import type { Node } from "../core/run.ts";
import type { AgentStep, Fillable } from "../core/workflow.ts";
import { expandTilde } from "../files/places.ts";
import type { Grant } from "../providers/access.ts";
import { runFolder } from "../store/paths.ts";
import type { Place } from "../store/place.ts";
import { fill } from "../template/fill.ts";

/** What the template and the run's `--access` permit a step's agent, under any driver. */
export async function grantOf(place: Place, node: Node, step: AgentStep, cwd: string): Promise<Grant> {
  const filled = async (entries: Fillable[] = []): Promise<string[]> => {
    const texts = await Promise.all(entries.map((entry) => fill(entry, scopeOf(place, node))));
    return texts.map((text) => text.trim()).filter(Boolean);
  };
  // A persona may come with a cloned repository, and must not get past the user's ceiling.
  const fromPersona = (place.run.options.access ?? "full") === "full" ? (step.personaAllow ?? []) : [];
  return {
    access: accessOf(place.run, step),
    dirs: (await filled(step.dirs)).map((dir) => resolve(cwd, expandTilde(dir))),
    allow: isCapped(place.run, step) ? [] : [...(await filled(step.allow)), ...fromPersona],
    cwd,
    runFolder: runFolder(place.path),
  };
}

// Finds the secrets that an attempt's output may hold.
import { scopeWithDiffs } from "../brief/step-scope.ts";
import { lineage } from "../core/step-tree-queries.ts";
import { render } from "../expressions/render.ts";
import { providerSecrets } from "../providers/provider-env.ts";
import { secretsIn } from "../secrets/mask.ts";
import { knownSecrets, sealer } from "../secrets/seal.ts";
import type { ResultSecrets } from "../store/large-result-files.ts";
import type { AttemptRequest } from "./attempt-input-types.ts";

/** The template's `env` as it would be with a placeholder for each secret of the process. */
async function sealedEnvValues({ context, node }: AttemptRequest, env: Record<string, string>): Promise<string[]> {
  const values = lineage(node).flatMap(({ progress }) => Object.values(progress.expansion?.env ?? {}));
  for (const [name, text] of Object.entries(node.step.env ?? {}))
    if (secretsIn({ [name]: env[name] }).length > 0)
      values.push(await render(text, scopeWithDiffs("whole", context, node, "sealed")));
  return values;
}

/** `stepEnv` is the environment of the attempt's processes. */
export async function secretsOfAttempt(
  request: AttemptRequest,
  stepEnv: Record<string, string>,
): Promise<ResultSecrets> {
  const env = { ...stepEnv, ...providerSecrets(request.settings, stepEnv) };
  const secrets = secretsIn(env);
  if (request.isSetup || !lineage(request.node).some(({ step }) => step.env)) return { secrets, env };
  // A step's `env` may override a variable, whose secret can still reach the step in an argument.
  const inherited = knownSecrets();
  const [values, seal] = [await sealedEnvValues(request, env), sealer(inherited)];
  const added = secrets.filter((secret) => !inherited.includes(secret));
  const stored = added.filter((secret) => values.some((value) => value.includes(seal(secret))));
  return { secrets: [...inherited, ...added], env, stored };
}

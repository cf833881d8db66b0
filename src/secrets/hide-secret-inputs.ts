// An input that holds a secret of the environment is stored as the variable's name, and restored where it is used.
import { secretsIn } from "./mask.ts";

const PLACEHOLDER = /<secret:(\w+)(?::(\d+)-(\d+))?>/g;

const mapValues = (inputs: Record<string, string>, edit: (value: string) => string): Record<string, string> =>
  Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, edit(value)]));

/** Replaces each secret with `<secret:NAME>`, or `<secret:NAME:start-end>` for part of a variable, such as a URL's password. */
export function hideSecrets(inputs: Record<string, string>): Record<string, string> {
  const variables = Object.entries(process.env);
  const secrets = secretsIn(process.env).sort((a, b) => b.length - a.length);
  return mapValues(inputs, (value) =>
    secrets.reduce((text, secret) => {
      const holds = ([, held]: [string, string | undefined]): boolean => held?.includes(secret) === true;
      const [name, held = ""] = variables.find(([, each]) => each === secret) ?? variables.find(holds) ?? [];
      const start = held.indexOf(secret);
      return text.replaceAll(secret, `<secret:${name}${held === secret ? "" : `:${start}-${start + secret.length}`}>`);
    }, value),
  );
}

/** Undoes `hideSecrets`. Use it on the run's inputs alone: an agent's text must not be able to ask for a secret. */
export function revealSecrets(inputs: Record<string, string>): Record<string, string> {
  return mapValues(inputs, (value) =>
    value.replace(PLACEHOLDER, (placeholder, name: string, start?: string, end?: string) => {
      const secret = process.env[name]?.slice(Number(start ?? 0), end === undefined ? undefined : Number(end));
      return secret !== undefined && secretsIn(process.env).includes(secret) ? secret : placeholder;
    }),
  );
}

/** The variables that these inputs need and this environment lacks. */
export function missingSecrets(inputs: Record<string, string>): Set<string> {
  const left = Object.values(revealSecrets(inputs)).flatMap((value) => [...value.matchAll(PLACEHOLDER)]);
  return new Set(left.map(([, name]) => name as string));
}

// Templates with loops, clean-ups, early ends and outputs, which the tests of every front end share.
import { subscribe, usageLimit } from "../providers/usage-limit.ts";
import { withClaude } from "../support/agent-clis.ts";

/** `build` takes three rounds, `lint` fails and is gone past, and `review` ends the run before `ship`. */
export const LOOPING = `
  description: Build in rounds
  outputs:
    url: "https://example.invalid/pull/{{ steps.lint.exit_code }}?<b>"
    notes: "first\\nurl: second"
    left: "{{ steps.build.data }}"
  steps:
    - { id: up, run: echo up }
    - id: build
      depends_on: up
      run: [echo, '{"done": {{ round }}}']
      output_schema: { type: object }
      until: data.done >= 3
      max_rounds: 5
    - { id: lint, depends_on: build, run: "echo two warnings; exit 7", on_failure: continue }
    - { id: review, depends_on: lint, run: echo nothing to ship, finish_when: "result contains 'nothing'" }
    - { id: ship, depends_on: review, run: echo shipped }
    - { id: down, depends_on: [up, ship], always: true, run: echo stopped }
`;

/** It pauses at `ask`. The clean-up `down` then waits for the file `go`, and fails. */
export const SERVING = `
  description: Serve until told
  steps:
    - { id: up, run: echo up }
    - { id: ask, depends_on: up, approval: Go on? }
    - id: down
      depends_on: [up, ask]
      always: true
      run: "echo $$ > began; until [ -e go ]; do sleep 0.05; done; echo no such container; exit 1"
`;

/** `work` aborts the run. Its clean-up is the agent `down`, whose result the run's outputs would give. */
export const ABORTING = `
  outputs: { never: "{{ steps.down.result }}" }
  steps:
    - { id: work, run: "echo broken; exit 1", on_failure: abort }
    - { id: down, depends_on: work, always: true, prompt_template: Stop it. }
`;

/** With `withLimitedClaude`: `build` goes on with its fallback, and then `review`, which has none, waits. */
export const FALLING_BACK = `
  description: Outlast a limit
  defaults: { provider: claude, model: haiku }
  steps:
    - { id: build, prompt_template: Build., fallback: [scripted], effort: high }
    - { id: review, depends_on: build, prompt_template: Review. }
`;

/** The real `claude`, whose usage limit resets in an hour. */
export async function withLimitedClaude(box) {
  await withClaude(box, [{ turns: [usageLimit(3600)] }]);
  subscribe(box);
}

/** Whether `id` is that step, or a step within it: `each[2]` and `each[2]/fix` are within `each`. */
export const isStepOrChild = (id: string, step: string): boolean =>
  id === step || id.startsWith(`${step}/`) || id.startsWith(`${step}[`);

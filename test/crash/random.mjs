/** A linear congruential generator. The seed fixes the crashes; the scheduler still moves what they hit. */
export function generator(start) {
  let state = Math.imul(start, 0x9e3779b1);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

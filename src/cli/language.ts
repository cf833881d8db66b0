import type { Output } from "./output.ts";

/** Takes the language from the settings. */
export async function speakAsSet(_out: Output): Promise<void> {}

import { wfeHome } from "../files/places.ts";
import { languageSetting } from "../settings/settings.ts";
import type { Output } from "./output.ts";

/** Takes the language from the settings. Faulty settings are left to the command that needs them. */
export async function speakAsSet(out: Output): Promise<void> {
  const language = await languageSetting(wfeHome());
  if (language) out.speak(language);
}

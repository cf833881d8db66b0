import type { Language } from "../core/workflow.ts";
import { writeStream } from "../files/streams.ts";
import { printable, printableJson } from "../messages/text.ts";
import { chooseLanguage, demandedLanguage, type Localized } from "../messages/words.ts";

/** Results go to stdout and all else to stderr. No escape code in a text reaches the terminal. */
export class Output {
  /** Set while a live view holds the terminal: what is told goes there instead of to stderr. */
  listener: ((text: string) => void) | undefined;
  #language: Language | undefined;

  get language(): Language {
    return this.#language ?? chooseLanguage(undefined);
  }

  get hasLanguage(): boolean {
    return this.#language !== undefined;
  }

  /** Goes on in this language, such as a run's own, unless `$WFE_LANG` demands the other. */
  speak(language: Language): void {
    this.#language = demandedLanguage() ?? language;
  }

  text(message: Localized | string): string {
    return typeof message === "string" ? message : message[this.language];
  }

  print(message: Localized | string): void {
    writeStream(1, `${printable(this.text(message))}\n`);
  }

  json(value: unknown): void {
    writeStream(1, `${printableJson(value, 2)}\n`);
  }

  /** Bound, so that it can be handed to whatever has warnings to give. */
  readonly tell = (message: Localized | string): void => {
    const text = printable(this.text(message));
    if (this.listener) this.listener(text);
    else writeStream(2, `${text}\n`);
  };
}

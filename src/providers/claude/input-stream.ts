// Writes the user's side of a conversation to Claude Code's stdin: the brief, and then each note as it comes.
import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import { type JsonObject, listOf, textOf } from "../agent-output.ts";
import { logNote, promptForNotes } from "../live-notes.ts";
import type { AgentCallParameters, LiveUserMessage } from "../provider-interface.ts";

/**
 * Claude Code gives a note to its model after the next tool call. If the turn ends first, the note starts another turn,
 * with a `result` of its own. The program lives until stdin is closed.
 */
export class ClaudeInput {
  readonly stream = new PassThrough();
  private readonly call: AgentCallParameters;
  /** The notes that the model has yet to answer, by the uuid of their message. */
  private readonly open = new Map<string, LiveUserMessage>();
  /** The messages that Claude Code has put into its next request. */
  private readonly inRequest = new Set<string>();

  constructor(call: AgentCallParameters, prompt: string) {
    this.call = call;
    this.send(prompt);
    call.onUserMessage((note) => {
      if (!this.stream.writable) return;
      this.open.set(this.send(promptForNotes(call, [note])), note);
      logNote(call, note);
    });
  }

  /** After a `result`, this means that another turn follows. */
  get hasOpenNotes(): boolean {
    return this.open.size > 0;
  }

  onLifecycle({ state, command_uuid }: JsonObject): void {
    if (state === "started") this.inRequest.add(textOf(command_uuid));
  }

  /** The model has answered a request, so it has read the notes in it. */
  onModelAnswer(): void {
    for (const uuid of this.inRequest) this.markHeard(uuid);
    this.inRequest.clear();
  }

  onResult({ user_message_uuids: covered, is_error }: JsonObject): void {
    for (const uuid of listOf(covered).map(textOf)) {
      if (is_error === false) this.markHeard(uuid);
      else this.open.delete(uuid);
    }
    // An older Claude Code confirms no message, so there would be nothing to wait for.
    if (!this.hasOpenNotes || !Array.isArray(covered) || this.call.signal.aborted) this.close();
  }

  /** Claude Code still works through the messages that it has been sent. */
  close(): void {
    this.stream.end();
  }

  private markHeard(uuid: string): void {
    this.open.get(uuid)?.markHeard();
    this.open.delete(uuid);
  }

  private send(content: string): string {
    const uuid = randomUUID();
    // Without `client_composed`, an `@path` would pull that file in, and a leading `/` would run a command.
    const message = { type: "user", uuid, client_composed: true, message: { role: "user", content } };
    this.stream.write(`${JSON.stringify(message)}\n`);
    return uuid;
  }
}

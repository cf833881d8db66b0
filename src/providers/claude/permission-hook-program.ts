// A separate program, which Claude Code runs to ask about each shell command of a `read` or `edit` step, and about each
// edit of a step with `writes`. Its arguments are the step's permissions as JSON, and the run's language. If it fails or
// is not run, Claude Code refuses the command; the edit goes ahead, and is found after the attempt.
import { readUpTo, writeStream } from "../../files/streams.ts";
import { fieldsOf, textOf } from "../agent-output.ts";
import { editRefusal } from "../edit-limits.ts";
import { type AgentPermissions, permits } from "../tool-call-permissions.ts";

const permissions: AgentPermissions = JSON.parse(process.argv[2] ?? "");
const request = fieldsOf(JSON.parse(readUpTo(0, 2 ** 26).toString()));
const input = fieldsOf(request.tool_input);

function aboutCommand(): object {
  const further =
    permissions.allow.length > 0 ? `, and ${permissions.allow.map((entry) => `\`${entry}\``).join(", ")}` : "";
  const message =
    `This step has "${permissions.access}" access. It may run reading commands within its folders (git diff, log, show, ` +
    `status; ls, cat, grep, find)${further}, without variables, substitutions or redirections. ` +
    "If the task cannot be done with those, report that it failed and name the command.";
  const decision = permits(permissions, { kind: "run", tool: "Bash", command: textOf(input.command) })
    ? { behavior: "allow" }
    : { behavior: "deny", message };
  return { hookEventName: "PermissionRequest", decision };
}

/** It never allows an edit, since that would override the user's own rules. */
function aboutEdit(): object | undefined {
  const file = textOf(input.file_path ?? input.notebook_path);
  const refusal = editRefusal(permissions.writes, [file], textOf(request.cwd) || permissions.cwd);
  const permissionDecisionReason = refusal?.[process.argv[3] === "zh" ? "zh" : "en"];
  return refusal && { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason };
}

const hookSpecificOutput = request.hook_event_name === "PreToolUse" ? aboutEdit() : aboutCommand();
if (hookSpecificOutput) writeStream(1, JSON.stringify({ hookSpecificOutput }));

// A separate program, which Claude Code runs to ask about each shell command of a `read` or `edit` step. Its argument
// is the step's permissions as JSON. If it fails or is not run, Claude Code refuses the command.
import { readUpTo, writeStream } from "../../files/streams.ts";
import { fieldsOf, textOf } from "../agent-output.ts";
import { type AgentPermissions, permits } from "../tool-call-permissions.ts";

const permissions: AgentPermissions = JSON.parse(process.argv[2] ?? "");
const request = fieldsOf(JSON.parse(readUpTo(0, 2 ** 24).toString()));
const command = textOf(fieldsOf(request.tool_input).command);

const further =
  permissions.allow.length > 0 ? `, and ${permissions.allow.map((entry) => `\`${entry}\``).join(", ")}` : "";
const message =
  `This step has "${permissions.access}" access. It may run reading commands within its folders (git diff, log, show, ` +
  `status; ls, cat, grep, find)${further}, without variables, substitutions or redirections. ` +
  "If the task cannot be done with those, report that it failed and name the command.";
const decision = permits(permissions, { kind: "run", tool: "Bash", command })
  ? { behavior: "allow" }
  : { behavior: "deny", message };
writeStream(1, JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision } }));

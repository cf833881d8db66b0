// Reads the patterns of `writes` and `protect`. Nearly any text is a valid pattern, so a value that was meant as
// something else has to be told apart here, or it would become a limit that matches nothing.
import { words } from "../messages/localization.ts";
import { type FaultCollector, forExample } from "../yaml/fault-collector.ts";
import { list, text, type YamlSchema } from "../yaml/schema.ts";
import { toJson, type YamlScalar } from "../yaml/tree.ts";

const EXAMPLE = '[src/, "*.md"]';
const LIST = list(text, EXAMPLE);

const SWITCH = /^(true|false|yes|no|on|off|none|nothing|all|any)$/i;

/** A leading slash alone is gitignore's way to name the root, so only what plainly lies outside it counts. */
const OUTSIDE_ROOT =
  /^!?(~\/|\.\.\/|\$\{?(HOME|PWD)\b|[A-Za-z]:[\\/]|\/(home|Users|root|mnt|Volumes|tmp)\/[^*/]|\{\{ *run\.(root|cwd|home|started_in) *\}\})/;

/** Whether a text that stands for the whole list is a switch, a number, a sentence, or several patterns in one line. */
function isNoPattern(value: YamlScalar): boolean {
  const literal = value.text.replace(/\{\{.*?\}\}/gs, "x").trim();
  return (
    !literal ||
    /[,，、]|\S[ \t]+\S/.test(literal) ||
    (value.plain && (SWITCH.test(literal) || typeof toJson(value) !== "string"))
  );
}

function warnIfOutsideRoot(pattern: YamlScalar, faults: FaultCollector): void {
  if (!OUTSIDE_ROOT.test(pattern.text)) return;
  faults.warn(
    pattern,
    words(
      "patterns start at the repository's root, so a path from elsewhere matches nothing",
      "路径模式从仓库根目录算起，从别处算起的路径匹配不到任何文件",
    ),
    words("write the path from the root, as in .gitignore", "请像 .gitignore 那样，写相对根目录的路径"),
  );
}

export const PATH_PATTERNS: YamlSchema<YamlScalar[]> = {
  schema: { anyOf: [{ type: "string", minLength: 1 }, LIST.schema] },
  read(node, key, faults) {
    if (node.kind === "text" && isNoPattern(node)) {
      const what = words(`"${key}" must be a list of path patterns`, `「${key}」必须是路径模式的列表`);
      const example = forExample(`${key}: ${EXAMPLE}`);
      const orNone = words(`${example.en}, or [] for no file`, `${example.zh}；不许改任何文件则写 []`);
      return faults.error(node, what, key === "writes" ? orNone : example);
    }
    const patterns = node.kind === "text" ? [node] : LIST.read(node, key, faults);
    for (const pattern of patterns ?? []) warnIfOutsideRoot(pattern, faults);
    return patterns;
  },
};

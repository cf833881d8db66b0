// Converts the YAML library's nodes to our tree. Aliases and `<<` merges are resolved, up to a limit on their size.
import { type Alias, isAlias, isScalar, isSeq, type ParsedNode, type YAMLMap } from "yaml";
import { LIMITS } from "../core/limits.ts";
import { words } from "../messages/localization.ts";
import type { FaultCollector } from "./fault-collector.ts";
import { reportIfMatches, UNQUOTED_VARIABLE, WIDE_SPACE } from "./syntax-errors.ts";
import type { SourceSpan, YamlMapping, YamlNode, YamlScalar } from "./tree.ts";

/** A tree's weight estimates its memory: one for each character, and this much for each node. */
const NODE_WEIGHT = 16;
const MAX_ALIASED_WEIGHT = 4 * LIMITS.templateBytes;
const MAX_ALIASED_LEVELS = 200;

const emptyScalarAt = (at: number): YamlScalar => ({ kind: "text", text: "", plain: true, at, end: at });

class AliasResolver {
  readonly #faults: FaultCollector;
  readonly #anchors = new Map<string, { node: YamlNode; weight: number; levels: number }>();
  #weight = 0;
  #aliasedWeight = 0;
  #deepest = 0;
  #overflowed = false;
  /** The key whose value is being resolved. */
  #key = "";

  constructor(faults: FaultCollector) {
    this.#faults = faults;
  }

  resolve(source: ParsedNode, level: number): YamlNode {
    const span = { at: source.range[0], end: source.range[1] };
    if (isAlias(source)) return this.#alias(source, span, level);
    const [weight, deepest] = [this.#weight, this.#deepest];
    this.#deepest = level;
    this.#weight += NODE_WEIGHT;
    let node: YamlNode;
    if (isScalar(source)) {
      const plain = source.tag ? /:(int|float|bool|null)$/.test(source.tag) : source.type === "PLAIN";
      node = { kind: "text", text: source.source, plain, ...span };
      this.#weight += node.text.length;
    } else if (isSeq(source)) {
      node = { kind: "list", items: source.items.map((item) => this.resolve(item, level + 1)), ...span };
    } else node = this.#mapping(source, span, level + 1);
    if (source.tag && !source.tag.startsWith("tag:yaml.org")) {
      this.#faults.error(
        { at: this.#faults.text.lastIndexOf("!", span.at), end: span.at },
        words(`YAML takes ${source.tag} for a tag`, `YAML 把 ${source.tag} 当成了标签`),
        words(
          'quote text that starts with "!"; a condition is negated with "not"',
          "以「!」开头的文本请加引号；条件取反请用 not",
        ),
      );
    }
    if (source.anchor) {
      node.aliasedUnder = new Set();
      this.#anchors.set(source.anchor, { node, weight: this.#weight - weight, levels: this.#deepest - level });
    }
    this.#deepest = Math.max(deepest, this.#deepest);
    return node;
  }

  #alias({ source: name }: Alias, span: SourceSpan, level: number): YamlNode {
    const anchor = this.#anchors.get(name);
    if (!anchor && /^[.*/]/.test(name)) {
      this.#faults.error(
        span,
        words(`YAML takes *${name} for an alias, not for a pattern`, `YAML 把 *${name} 当成了别名，而不是路径模式`),
        words(`put it in quotes: "*${name}"`, `请加上引号："*${name}"`),
      );
    } else if (!anchor) {
      const guess = this.#faults.guess(name, this.#anchors.keys());
      this.#faults.error(
        span,
        words(`no anchor &${name} is complete before this alias`, `此别名之前没有完整的锚点 &${name}`),
        guess
          ? words(`did you mean *${guess}?`, `是想写 *${guess} 吗？`)
          : words('quote text that starts with "*"', "以「*」开头的文本请加引号"),
      );
    }
    if (!anchor || this.#overflowed) return emptyScalarAt(span.at);
    anchor.node.aliasedUnder?.add(this.#key);
    this.#weight += anchor.weight;
    this.#aliasedWeight += anchor.weight;
    this.#deepest = Math.max(this.#deepest, level + anchor.levels);
    if (this.#aliasedWeight <= MAX_ALIASED_WEIGHT && this.#deepest <= MAX_ALIASED_LEVELS) return anchor.node;
    this.#overflowed = true;
    this.#faults.error(
      span,
      words(
        `aliases expand past the limit of 16 MiB or ${MAX_ALIASED_LEVELS} levels`,
        `别名展开后超过了 16 MiB 或 ${MAX_ALIASED_LEVELS} 层的上限`,
      ),
      words("use fewer aliases within anchors", "请减少锚点内部的别名"),
    );
    return emptyScalarAt(span.at);
  }

  #mapping(source: YAMLMap.Parsed, span: SourceSpan, level: number): YamlMapping {
    const entries: YamlMapping["entries"] = new Map();
    const merged: YamlNode[] = [];
    for (const pair of source.items) {
      const key = this.resolve(pair.key, level);
      if (key.kind === "text") this.#key = key.text;
      const value = pair.value ? this.resolve(pair.value, level) : emptyScalarAt(key.end);
      if (key.kind !== "text") this.#reportComplexKey(key, span);
      else if (key.plain && key.text === "<<") merged.push(value);
      else {
        // YAML takes an indent of full-width spaces for part of the key, which puts the key on the wrong level.
        if (/^[\u00a0\u3000-]/.test(key.text)) reportIfMatches(WIDE_SPACE, key, this.#faults);
        if (entries.has(key.text)) this.#reportRepeatedKey(key);
        entries.set(key.text, { key, value, anchored: pair.value?.anchor !== undefined });
      }
    }
    for (const other of merged.flatMap((node) => (node.kind === "list" ? node.items : node))) {
      if (other.kind === "mapping") {
        for (const [name, entry] of other.entries) if (!entries.has(name)) entries.set(name, entry);
      } else if (this.#faults.errors === 0) {
        this.#faults.error(
          other,
          words('"<<" can only merge keys and values', "「<<」只能合并键值映射"),
          words("write <<: *name, where &name marks a mapping", "请写成 <<: *名称，其中 &名称 标在一个映射上"),
        );
      }
    }
    return { kind: "mapping", entries, ...span };
  }

  #reportComplexKey(key: YamlNode, mapping: SourceSpan): void {
    if (this.#faults.text.startsWith("{{", mapping.at)) {
      this.#faults.error(mapping, UNQUOTED_VARIABLE.what, UNQUOTED_VARIABLE.cure);
    } else {
      const what = words("a key must be plain text", "键必须是普通文本");
      this.#faults.error(key, what, words("put it in quotes", "请给它加上引号"));
    }
  }

  /** The last of two keys counts, as in `engine.py`. But a second `id` means that a step lost its dash. */
  #reportRepeatedKey(key: YamlScalar): void {
    const what = words(`"${key.text}" is written twice`, `「${key.text}」写了两次`);
    if (key.text === "id") {
      this.#faults.error(key, what, words('start each step with "- "', "每个步骤都要以「- 」开头"));
    } else this.#faults.warn(key, what, words("this one counts; remove the other", "以这一处为准，请删除另一处"));
  }
}

export function treeOf(root: ParsedNode | null, faults: FaultCollector): YamlNode | undefined {
  const tree = root ? new AliasResolver(faults).resolve(root, 0) : emptyScalarAt(0);
  return faults.errors > 0 ? undefined : tree;
}

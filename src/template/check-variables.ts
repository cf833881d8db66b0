// Splits a template's texts at their `{{ … }}` variables, and checks that each can have a value where it is used.
import type { Expression, TemplateString } from "../core/workflow.ts";
import { type BracedText, findBraces } from "../expressions/find-variable-braces.ts";
import { NAME, parseExpression, partsOfExpression } from "../expressions/parse.ts";
import { words } from "../messages/localization.ts";
import { didYouMeanHint } from "../messages/source-problem.ts";
import type { FaultCollector } from "../yaml/fault-collector.ts";
import type { SourceSpan, YamlScalar } from "../yaml/tree.ts";
import {
  type ExpressionUsageContext,
  isItemVariable,
  isKnownAt,
  missingArgumentFault,
  ONLY_IN_FOR_EACH,
  ONLY_WITH_UNTIL,
  referenceFault,
  type TemplateDeclarations,
} from "./check-references.ts";

/** `perItem` says whether the expression reads `item` or `index`. */
export type CheckedExpression = { expression: Expression; perItem: boolean };

/** Step `reader` names step `read`, in an expression or as its `goto`. */
export type StepReference = { reader: string; read: string; span(): SourceSpan; file?: FaultCollector };

/** The source of a value that is one expression. */
export function withoutBraces(text: string): string {
  const whole = text.trim();
  return whole.startsWith("{{") && whole.indexOf("}}") === whole.length - 2 ? whole.slice(2, -2).trim() : whole;
}

/** A stray is a `{{ … }}` that is no variable and stays in the text as typed. At most this many are reported. */
const MAX_STRAYS = 200;
const MAX_VARIABLES = 200_000;

export class VariableChecker {
  /** Each use of `steps.<id>` by a step. `checkStepGraph` later checks that the step read is an ancestor. */
  readonly stepReferences: StepReference[] = [];
  readonly #declared: TemplateDeclarations;
  readonly #faults: FaultCollector;
  readonly #unusedInputs: Set<string>;
  readonly #strays: { scalar: YamlScalar; braces: BracedText; file?: FaultCollector }[] = [];
  #count = 0;

  constructor(declared: TemplateDeclarations) {
    this.#declared = declared;
    this.#faults = declared.faults;
    this.#unusedInputs = new Set(declared.inputs);
  }

  templateString(scalar: YamlScalar, location: ExpressionUsageContext): TemplateString {
    const { text } = scalar;
    const parts: TemplateString = [];
    let [done, literal] = [0, ""];
    for (const braces of findBraces(text, (name) => isKnownAt(name, location, this.#declared))) {
      if (this.#faults.isFull("error") || this.#isPastLimit(scalar, location.file)) break;
      if (braces.kind !== "ours" || this.#isForeignSyntax(braces, text, location)) {
        if (this.#strays.length < MAX_STRAYS) this.#strays.push({ scalar, braces, file: location.file });
        continue;
      }
      literal += text.slice(done, braces.at);
      done = braces.end;
      // `{{ "{{" }}` is how literal braces are written. It becomes plain text here, so shell text may hold it too.
      if (/^("[^"\\]*"|'[^'\\]*')$/.test(braces.source)) literal += braces.source.slice(1, -1);
      else {
        if (literal) parts.push(literal);
        literal = "";
        parts.push(this.#parseAndCheck(braces.source, scalar, braces.sourceAt, location).expression);
      }
    }
    literal += text.slice(done);
    return literal ? [...parts, literal] : parts;
  }

  /** Parses a value that is one expression, such as `when`. Braces around it are optional. */
  expression(scalar: YamlScalar, location: ExpressionUsageContext): CheckedExpression {
    const source = withoutBraces(scalar.text);
    return this.#parseAndCheck(source, scalar, scalar.text.indexOf(source), location);
  }

  /** Reports each `{{ … }}` that stays as typed. Call this last: a stray that resembles an unused input is an error. */
  reportStrays(): void {
    for (const { scalar, braces, file = this.#faults } of this.#strays) {
      const typed = scalar.text.slice(braces.at, braces.end);
      const name = /^inputs?\.(\S+)/.exec(braces.source)?.[1] ?? braces.name;
      const unused = this.#faults.guess(name, this.#unusedInputs);
      const meant = unused ?? this.#faults.guess(name, [...this.#declared.inputs, "today"]);
      let what = words(`${typed} is no variable, and would stay as typed`, `${typed} 不是变量，将原样保留`);
      let cure = words(
        'declare it under "inputs"; or, to mean the braces, write {{ "{{" }} for the first two',
        '请在「inputs」中声明；若本意就是花括号，请把开头两个写成 {{ "{{" }}',
      );
      if (braces.kind === "unclosed") {
        what = words(`${typed} is never closed, and would stay as typed`, `${typed} 没有闭合，将原样保留`);
        cure = words("end it with }}", "请以 }} 结尾");
      } else if (unused || (meant && meant !== braces.name)) cure = didYouMeanHint(`{{ ${meant} }}`);
      else if (isItemVariable(name)) cure = ONLY_IN_FOR_EACH;
      else if (name === "round") cure = ONLY_WITH_UNTIL;
      file.add(unused ? "error" : "warning", file.within(scalar, braces), what, cure);
    }
  }

  #isPastLimit(scalar: YamlScalar, file = this.#faults): boolean {
    if (++this.#count === MAX_VARIABLES + 1) {
      file.error(
        scalar,
        words(`a template is limited to ${MAX_VARIABLES} variables`, `一个模板最多只能有 ${MAX_VARIABLES} 处变量`),
        words("keep long material in a file of its own, and name its path", "请把长内容放进单独的文件，只写它的路径"),
      );
    }
    return this.#count > MAX_VARIABLES;
  }

  /** GitHub's `${{ steps.x.outputs.y }}` and Jinja's `{{ loop.index }}` start like our variables, but are not ours. */
  #isForeignSyntax({ at, source, name }: BracedText, text: string, location: ExpressionUsageContext): boolean {
    if (this.#declared.inputs.has(name)) return false;
    if (source.startsWith("loop.")) return true;
    if (text[at - 1] !== "$") return false;
    const parsed = parseExpression(source);
    return !Array.isArray(parsed) || parsed.some((each) => referenceFault(each, location, this.#declared));
  }

  #parseAndCheck(
    source: string,
    scalar: YamlScalar,
    offset: number,
    location: ExpressionUsageContext,
  ): CheckedExpression {
    const faults = location.file ?? this.#faults;
    const spanInFile = ({ at, end }: SourceSpan): SourceSpan =>
      faults.within(scalar, { at: offset + at, end: offset + end });
    const parts: ReturnType<typeof partsOfExpression> = this.#declared.inputs.has(source)
      ? { references: [{ path: [source], at: 0, end: source.length }], terms: [], bareFilters: [] }
      : partsOfExpression(source);
    if (!("references" in parts)) {
      for (const [name] of source.matchAll(new RegExp(NAME, "g"))) this.#unusedInputs.delete(name);
      faults.error(spanInFile(parts), parts.what, parts.cure);
      return { expression: { source }, perItem: false };
    }
    for (const filter of parts.bareFilters) {
      const fault = missingArgumentFault(filter.name, location);
      if (fault && !faults.isFull(fault.severity))
        faults.add(fault.severity, spanInFile(filter), fault.what, fault.cure);
    }
    let perItem = false;
    for (const reference of parts.references) {
      const [name, read] = reference.path;
      const fault = referenceFault(reference, location, this.#declared);
      if (fault && !faults.isFull(fault.severity))
        faults.add(fault.severity, spanInFile(reference), fault.what, fault.cure);
      if (this.#declared.inputs.has(name)) this.#unusedInputs.delete(name);
      else if (isItemVariable(name)) perItem = true;
      else if (name === "steps" && location.step && read !== undefined && this.#declared.steps.has(read)) {
        const readsOwnWork = read === location.step && location.isAfterWork && !location.hasItem;
        if (!readsOwnWork)
          this.stepReferences.push({
            reader: location.step,
            read,
            span: () => spanInFile(reference),
            file: location.file,
          });
      }
    }
    const [only] = parts.references;
    const path = only?.at === 0 && only.end === source.length ? only.path : undefined;
    return { expression: path?.every((key) => key !== undefined) ? { source, path } : { source }, perItem };
  }
}

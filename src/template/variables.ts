// Splits a template's texts at their `{{ … }}` variables, and checks that each variable exists where it is used.
import type { Expression, TemplateString } from "../core/workflow.ts";
import { type BracedText, findBraces } from "../expressions/braces.ts";
import { NAME, parseExpression } from "../expressions/parse.ts";
import { didYouMeanHint } from "../messages/source-problem.ts";
import { words } from "../messages/words.ts";
import type { Faults } from "../yaml/faults.ts";
import type { SourceSpan, YamlScalar } from "../yaml/tree.ts";
import {
  type DeclaredNames,
  type ExpressionLocation,
  isKnownAt,
  ONLY_IN_FOR_EACH,
  referenceFault,
} from "./references.ts";

/** A stray is a `{{ … }}` that is no variable and stays in the text as typed. At most this many are reported. */
const MAX_STRAYS = 200;
const MAX_VARIABLES = 200_000;

export class VariableChecker {
  /** Each use of `steps.<id>` by a step. `checkStepGraph` later checks that the step read is an ancestor. */
  readonly stepReferences: { reader: string; read: string; span(): SourceSpan }[] = [];
  readonly #names: DeclaredNames;
  readonly #faults: Faults;
  readonly #unusedInputs: Set<string>;
  readonly #strays: { scalar: YamlScalar; braces: BracedText }[] = [];
  #count = 0;

  constructor(names: DeclaredNames, faults: Faults) {
    this.#names = names;
    this.#faults = faults;
    this.#unusedInputs = new Set(names.inputs);
  }

  /** Parses text in which `{{ … }}` marks the variables. */
  templateString(scalar: YamlScalar, location: ExpressionLocation): TemplateString {
    const { text } = scalar;
    const parts: TemplateString = [];
    let [done, literal] = [0, ""];
    for (const braces of findBraces(text, (name) => isKnownAt(name, location, this.#names))) {
      if (this.#faults.isFull("error") || this.#isPastLimit(scalar)) break;
      if (braces.kind !== "ours" || this.#isAnotherTools(braces, text, location)) {
        if (this.#strays.length < MAX_STRAYS) this.#strays.push({ scalar, braces });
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
  expression(scalar: YamlScalar, location: ExpressionLocation): { expression: Expression; perItem: boolean } {
    const whole = scalar.text.trim();
    const source =
      whole.startsWith("{{") && whole.indexOf("}}") === whole.length - 2 ? whole.slice(2, -2).trim() : whole;
    return this.#parseAndCheck(source, scalar, scalar.text.indexOf(source), location);
  }

  /** Reports each `{{ … }}` that stays as typed. Call this last: a stray that resembles an unused input is an error. */
  reportStrays(): void {
    for (const { scalar, braces } of this.#strays) {
      const typed = scalar.text.slice(braces.at, braces.end);
      const name = /^inputs?\.(\S+)/.exec(braces.source)?.[1] ?? braces.name;
      const unused = this.#faults.guess(name, this.#unusedInputs);
      const meant = unused ?? this.#faults.guess(name, [...this.#names.inputs, "today"]);
      let what = words(`${typed} is no variable, and would stay as typed`, `${typed} 不是变量，将原样保留`);
      let cure = words(
        'declare it under "inputs"; or, to mean the braces, write {{ "{{" }} for the first two',
        '请在「inputs」中声明；若本意就是花括号，请把开头两个写成 {{ "{{" }}',
      );
      if (braces.kind === "unclosed") {
        what = words(`${typed} is never closed, and would stay as typed`, `${typed} 没有闭合，将原样保留`);
        cure = words("end it with }}", "请以 }} 结尾");
      } else if (unused || (meant && meant !== braces.name)) cure = didYouMeanHint(`{{ ${meant} }}`);
      else if (name === "item" || name === "index") cure = ONLY_IN_FOR_EACH;
      this.#faults.add(unused ? "error" : "warning", this.#faults.within(scalar, braces), what, cure);
    }
  }

  #isPastLimit(scalar: YamlScalar): boolean {
    if (++this.#count === MAX_VARIABLES + 1) {
      this.#faults.error(
        scalar,
        words(`a template is limited to ${MAX_VARIABLES} variables`, `一个模板最多只能有 ${MAX_VARIABLES} 处变量`),
        words("keep long material in a file of its own, and name its path", "请把长内容放进单独的文件，只写它的路径"),
      );
    }
    return this.#count > MAX_VARIABLES;
  }

  /**
   * Whether the braces are another tool's that only start like ours: GitHub's `${{ steps.x.outputs.y }}`, Jinja's `{{
   * loop.index }}`.
   */
  #isAnotherTools({ at, source, name }: BracedText, text: string, location: ExpressionLocation): boolean {
    if (this.#names.inputs.has(name)) return false;
    if (source.startsWith("loop.")) return true;
    if (text[at - 1] !== "$") return false;
    const parsed = parseExpression(source);
    return !Array.isArray(parsed) || parsed.some((each) => referenceFault(each, location, this.#names, this.#faults));
  }

  #parseAndCheck(
    source: string,
    scalar: YamlScalar,
    offset: number,
    location: ExpressionLocation,
  ): { expression: Expression; perItem: boolean } {
    const faults = this.#faults;
    const spanInFile = ({ at, end }: SourceSpan): SourceSpan =>
      faults.within(scalar, { at: offset + at, end: offset + end });
    const parsed: ReturnType<typeof parseExpression> = this.#names.inputs.has(source)
      ? [{ path: [source], at: 0, end: source.length }]
      : parseExpression(source);
    if (!Array.isArray(parsed)) {
      for (const [name] of source.matchAll(new RegExp(NAME, "g"))) this.#unusedInputs.delete(name);
      faults.error(spanInFile(parsed), parsed.what, parsed.cure);
      return { expression: { source }, perItem: false };
    }
    let perItem = false;
    for (const reference of parsed) {
      const [name, read] = reference.path;
      const fault = referenceFault(reference, location, this.#names, faults);
      if (fault && !faults.isFull(fault.severity))
        faults.add(fault.severity, spanInFile(reference), fault.what, fault.cure);
      if (this.#names.inputs.has(name)) this.#unusedInputs.delete(name);
      else if (name === "item" || name === "index") perItem = true;
      else if (name === "steps" && location.step && read !== undefined && this.#names.steps.has(read)) {
        this.stepReferences.push({ reader: location.step, read, span: () => spanInFile(reference) });
      }
    }
    const [only] = parsed;
    const path = only?.at === 0 && only.end === source.length ? only.path : undefined;
    return { expression: path?.every((key) => key !== undefined) ? { source, path } : { source }, perItem };
  }
}

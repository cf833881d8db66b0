// The dashboard's actions: start, answer, resume, cancel and undo. Runs go on in the background, so they outlive it.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import type { Language } from "../core/workflow.ts";
import { expandTilde } from "../files/paths.ts";
import { type Localized, withoutRepeats, words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { createRun } from "../runs/create.ts";
import { handOverRun } from "../runs/drive-or-hand-over.ts";
import { refreshRun } from "../runs/follow.ts";
import { withOpenRun } from "../runs/open.ts";
import { type UndoOptions, undoRun } from "../runs/undo.ts";
import { answerApproval, cancelRun } from "../runs/user-requests.ts";
import { loadSettings } from "../settings/load-settings.ts";
import { summarise } from "../store/listing.ts";
import { RunStore } from "../store/store.ts";
import type { ActionResponse, UndoPreview } from "./api-types.ts";
import { type DashboardContext, templateFile } from "./find-run-or-template.ts";

const name = z.string().min(1).optional();
const budget = z.number().min(0).optional();

const START = z.strictObject({
  template: z.string(),
  inputs: z.array(z.tuple([z.string(), z.string()])),
  cwd: z.string().default(""),
  worktree: z.boolean().optional(),
  options: z.strictObject({ provider: name, model: name, maxCostUsd: budget }).default({}),
});
const ANSWER = z.strictObject({
  step: z.string(),
  /** The attempt whose question the user has read. */
  attempt: z.number(),
  approved: z.boolean(),
  comment: z.string().default(""),
  /** Also resumes the run, if nothing drives it. */
  goOn: z.boolean().default(false),
});
const RESUME = z.strictObject({
  from: z.string().optional(),
  skip: z.array(z.string()).optional(),
  reload: z.boolean().optional(),
  options: z.strictObject({ maxCostUsd: budget }).optional(),
});
const UNDO = z.strictObject({
  step: z.string().optional(),
  redo: z.boolean().optional(),
  /** The revision of the run whose preview the user has read. */
  revision: z.number(),
});

function parseBody<T>(schema: z.ZodType<T>, body: unknown): T {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  const fault = z.prettifyError(parsed.error);
  throw new WfeError("usage", words(`The request is malformed.\n${fault}`, `请求的格式有误。\n${fault}`));
}

type WarningHandler = (warning: Localized) => void;
type RunActionCallback = (store: RunStore) => Promise<unknown>;

async function act(
  open: (warn: WarningHandler) => Promise<RunStore> | RunStore,
  work: RunActionCallback,
): Promise<ActionResponse> {
  const warnings: Localized[] = [];
  const store = await open(withoutRepeats((warning) => warnings.push(warning)));
  await withOpenRun(store, work);
  return { run: store.run.id, warnings };
}

const actOn = (path: string, work: RunActionCallback): Promise<ActionResponse> =>
  act((warn) => RunStore.open(path, warn), work);

function existingFolder(context: DashboardContext, typed: string): string {
  const path = resolve(context.cwd, expandTilde(typed.trim()));
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new WfeError(
    "no-such-folder",
    words(`${path} is not a folder.`, `${path} 不是目录。`),
    words("Name the folder that the run should work in.", "请填写该运行的工作目录。"),
  );
}

export function start(context: DashboardContext, body: unknown, language: Language): Promise<ActionResponse> {
  const request = parseBody(START, body);
  const { path, source } = templateFile(context, request.template, language);
  const create = async (warn: WarningHandler): Promise<RunStore> => {
    const settings = await loadSettings(context.home, warn);
    return createRun({
      template: path,
      inputs: new Map(request.inputs),
      // A bundled template runs in the language in which the form showed it.
      settings: source === "bundled" ? { ...settings, language } : settings,
      home: context.home,
      cwd: existingFolder(context, request.cwd),
      runOptions: request.options,
      worktree: request.worktree,
      driver: "local",
      warn,
    });
  };
  return act(create, (store) => handOverRun(store, { detach: true }));
}

export function answer(path: string, body: unknown): Promise<ActionResponse> {
  const { step, attempt, approved, comment, goOn } = parseBody(ANSWER, body);
  return actOn(path, async (store) => {
    await refreshRun(store);
    const asked = store.run.nodes.get(step)?.progress.attempt;
    if (asked && asked.serial !== attempt) {
      throw new WfeError(
        "stale-question",
        words(`Step "${step}" has asked again since this question.`, `步骤「${step}」在此之后已重新发起审批。`),
        words("Read the new question, then answer that.", "请先阅读新的审批内容，再作答复。"),
      );
    }
    await answerApproval(store, step, approved, comment);
    const { status, active } = summarise(path, store.run);
    if (goOn && status === "running" && !active) await handOverRun(store, { detach: true, resume: {} });
  });
}

export function resume(path: string, body: unknown): Promise<ActionResponse> {
  const options = parseBody(RESUME, body);
  return actOn(path, (store) => handOverRun(store, { detach: true, resume: options }));
}

export const cancel = (path: string): Promise<ActionResponse> => actOn(path, cancelRun);

export function previewUndo(path: string, options: Pick<UndoOptions, "step" | "redo">): Promise<UndoPreview> {
  // The run's page already shows the warnings that opening it gives.
  return withOpenRun(
    RunStore.open(path, () => {}),
    async (store) => ({
      revision: store.run.seq,
      ...(await undoRun(store, { ...options, dryRun: true })),
    }),
  );
}

/** The runs in which an undo is under way. Their revision changes only when it ends. */
const undoing = new Set<string>();

export function undo(path: string, body: unknown): Promise<ActionResponse> {
  const { revision, ...options } = parseBody(UNDO, body);
  return actOn(path, async (store) => {
    store.refresh();
    if (undoing.has(path) || store.run.seq !== revision) {
      throw new WfeError(
        "stale-preview",
        words(
          "The run has changed since this preview, so nothing was done.",
          "此预览之后运行已有变化，因此未做任何操作。",
        ),
        words("Close it, and ask again for a new one.", "请关闭后重新操作，以查看新的预览。"),
      );
    }
    undoing.add(path);
    await undoRun(store, options).finally(() => undoing.delete(path));
  });
}

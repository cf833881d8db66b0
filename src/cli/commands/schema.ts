import { words } from "../../messages/localization.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

export const command: CliCommand = {
  group: "author",
  usage: "",
  summary: words("Print the JSON Schema of templates, for editors", "输出模板的 JSON Schema，供编辑器使用"),
  example: "wfe schema > template.schema.json",
  flags: { json: JSON_FLAG },
  run: async ({ out }) => out.json((await import("../../template/key-declarations.ts")).templateSchema()),
};

import { isAbsolute, join } from "node:path";
import { userHome } from "./places.ts";

/** Where wfe keeps working trees, which belong neither in a project nor in `<home>`. */
export function dataFolder(): string {
  const data = process.env.XDG_DATA_HOME ?? "";
  return join(isAbsolute(data) ? data : join(userHome(), ".local", "share"), "wfe");
}

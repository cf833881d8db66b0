import { dirname } from "node:path";

/** The `PATH` of a test's cleared environment. `$WFE_TEST_GIT` names a folder whose git is used in place of the system's. */
export const searchPath = (gitFolder = process.env.WFE_TEST_GIT) =>
  [gitFolder, dirname(process.execPath), "/usr/bin:/bin"].filter(Boolean).join(":");

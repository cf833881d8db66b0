// Opens a pull request once. A step that was killed cannot know whether its request arrived, so GitHub is asked first.
import * as z from "zod";
import { callApi } from "./call-gh.ts";

/** A pull request from `branch` of the repository `from`, which is at `commit`, into `base` of `repository`. */
export const PULL_REQUEST_DRAFT = z.object({
  host: z.string(),
  repository: z.string(),
  base: z.string(),
  from: z.string(),
  branch: z.string(),
  commit: z.string(),
  title: z.string(),
  body: z.string(),
});

export type PullRequestDraft = z.infer<typeof PULL_REQUEST_DRAFT>;

const PULL_REQUEST = z.object({ html_url: z.string(), state: z.string(), head: z.object({ sha: z.string() }) });

/** Returns the URL. One that was merged or closed meanwhile counts too, unless the branch has moved on since. */
export async function openPullRequest(draft: PullRequestDraft): Promise<string> {
  const { host, repository, base, from, branch, commit, title, body } = draft;
  const [path, head] = [`repos/${repository}/pulls`, `${from.split("/")[0]}:${branch}`];
  const query = new URLSearchParams({ head, state: "all" });
  const earlier = await callApi({ host, path: `${path}?${query}`, answer: z.array(PULL_REQUEST) });
  const same = earlier.find((each) => each.state === "open" || each.head.sha === commit);
  // The owner's name does not tell a fork from its source if one organisation owns both.
  const fields = { title, body, base, head, ...(from !== repository && { head_repo: from }) };
  return (same ?? (await callApi({ host, path, answer: PULL_REQUEST, body: fields }))).html_url;
}

// A stand-in for GitHub: its REST API on loopback, and a bare repository. The real `gh` talks to it.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { installFromConda } from "../support/conda.mjs";
import { searchPath } from "../support/search-path.mjs";
import { desk } from "./desk.ts";

/** The folder that holds `gh`: from PATH, else installed once into `.cache`. */
const GH_FOLDER =
  process.env.PATH.split(":").find((folder) => existsSync(join(folder, "gh"))) ?? installFromConda("gh", "gh", "gh");
if (!GH_FOLDER && process.env.CI) throw new Error("gh is not on PATH, and could not be installed from conda-forge.");
if (!GH_FOLDER) console.warn("gh is not on PATH and could not be installed, so issue-chain's tests are skipped.");

export const skip = !GH_FOLDER;

/** `gh` speaks plain HTTP to this one host, so a proxy can answer for it. */
export const HOST = "github.localhost";
const TOKEN = "dummy-token-for-the-stand-in";

/** Answers as GitHub's documentation says: `[status, body]`. */
function answer(site, method, url, body) {
  const [, name, rest] = /^\/repos\/([^/]+\/[^/]+)(.*)$/.exec(url.pathname) ?? [];
  const [, number, comments] = /^\/issues\/(\d+)(\/comments)?$/.exec(rest) ?? [];
  const [repository, issue] = [site.repositories[name], name === "acme/app" && site.issues[number]];
  const page = `http://${HOST}/${name}`;
  if (repository && rest === "") return [200, { full_name: name, default_branch: "main", ...repository }];
  if (issue && comments) {
    const [size, at] = ["per_page", "page"].map((key) => Number(url.searchParams.get(key)));
    return [200, issue.comments.slice((at - 1) * size, at * size)];
  }
  if (issue) {
    const facts = { number: Number(number), html_url: `${page}/issues/${number}`, state: "open" };
    return [200, { ...facts, ...issue, comments: issue.comments?.length ?? 0 }];
  }
  if (!repository || rest !== "/pulls") return [404, { message: "Not Found" }];
  const from = (head) => site.pulls.filter((pull) => pull.head.label === head);
  if (method === "GET") {
    const state = url.searchParams.get("state") ?? "open";
    return [200, from(url.searchParams.get("head")).filter((pull) => state === "all" || pull.state === state)];
  }
  const sha = site.branchesOf(body.head.split(":")[0])[body.head.split(":")[1]];
  if (!sha || from(body.head).some(({ state }) => state === "open")) return [422, { message: "Validation Failed" }];
  const html_url = `${page}/pull/${100 + site.pulls.length}`;
  site.pulls.push({ ...body, html_url, state: "open", head: { label: body.head, sha } });
  return [201, site.pulls.at(-1)];
}

/** A desk whose project is a clone of acme/app. `site.intercept` may return true to leave a request unanswered. */
export async function githubDesk(issues, options) {
  const repositories = { "acme/app": { permissions: { push: true } } };
  const site = { issues, repositories, pulls: [], requests: [], intercept: (_request) => false };
  const strays = [];
  // It is the proxy for every host, and passes nothing on. So `gh` can reach nothing else.
  const server = createServer(async (request, response) => {
    const [url, body] = [new URL(request.url), await text(request)];
    if (url.host !== `api.${HOST}`) strays.push(request.url);
    const [status, data] = request.headers.authorization?.endsWith(` ${TOKEN}`)
      ? answer(site, request.method, url, body && JSON.parse(body))
      : [401, { message: "Bad credentials" }];
    site.requests.push(`${request.method} ${url.pathname}`);
    if (site.intercept(site.requests.at(-1))) return;
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(data));
  });
  server.on("connect", (request, socket) => {
    strays.push(request.url);
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
    expect(strays).toEqual([]);
  });
  const address = `127.0.0.1:${server.address().port}`;
  const proxy = `http://${address}`;
  const box = desk({
    ...options,
    env: {
      PATH: `${searchPath()}:${GH_FOLDER}`,
      HTTP_PROXY: proxy,
      HTTPS_PROXY: proxy,
      GIT_ALLOW_PROTOCOL: "file",
      GH_HOST: HOST,
      GH_TOKEN: TOKEN,
      GH_NO_UPDATE_NOTIFIER: "1",
      GH_NO_EXTENSION_UPDATE_NOTIFIER: "1",
      GH_TELEMETRY: "false",
      DO_NOT_TRACK: "1",
    },
  });
  box.env.GH_CONFIG_DIR = join(box.root, "gh");
  const bare = (owner) => join(box.root, "site", owner, "app.git");
  box.git(["config", "--global", `url.${join(box.root, "site")}/.insteadOf`, `http://${HOST}/`]);
  site.branchesOf = (owner) => {
    const refs = box.git(["for-each-ref", "--format=%(refname:short) %(objectname)"], bare(owner));
    return Object.fromEntries(refs.split("\n").map((line) => line.split(" ")));
  };
  const addRemote = (name, owner) => {
    box.git(["clone", "--bare", "--no-tags", ".", bare(owner)]);
    box.git(["remote", "add", "--fetch", name, `http://${HOST}/${owner}/app.git`]);
  };
  addRemote("origin", "acme");
  return { ...box, site, address, bare, addRemote };
}

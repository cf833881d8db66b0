import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Another address for the scripted model at `url`, which records the model and the keys of each call to it. */
export async function endpointFor(url) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    if (request.method !== "POST") return response.writeHead(404).end();
    const keys = [request.headers.authorization, request.headers["x-api-key"]].filter(Boolean);
    // Bedrock has the model in the path.
    calls.push({ model: JSON.parse(body).model ?? decodeURIComponent(request.url), keys });
    const answer = await fetch(url + request.url, { method: "POST", body });
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") }).end(await answer.text());
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, calls };
}

import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { mask, maskingStream, maskJson, secretsIn } from "../../src/secrets/mask.ts";
import { sealer, unseal } from "../../src/secrets/seal.ts";

test.each([
  ["ANTHROPIC_API_KEY", "sk-test-0123456789"],
  ["GITHUB_TOKEN", "made_up_0123456789"],
  ["PGPASSWORD", "hunter2hunter2"],
  ["db_pass", "correct horse battery"],
  ["AWS_SECRET_ACCESS_KEY", "/Made+Up0123456789/abcdefghijklmnopqrstu"],
  ["STRIPE_KEY", "made-up-value"],
  ["CACHE_KEY_SECRET", "made-up-value"],
  ["SHOP_API_KEY", "SHOP-123456"],
  ["TOKEN2", "0123456789"],
])("the value of %s is a secret", (name, value) => {
  expect(secretsIn({ [name]: value })).toEqual([value]);
});

test("so is the password in a URL, whatever the variable is called", () => {
  expect(secretsIn({ DATABASE_URL: "postgres://me:p%40ss-w0rd@db/x" })).toEqual(["p%40ss-w0rd"]);
});

test("paths, switches, plain words and mere likenesses of a name are not", () => {
  const env = {
    GOOGLE_APPLICATION_CREDENTIALS: "/home/me/credentials.json",
    SSH_AUTH_SOCK: "agent.12345678",
    API_KEY_FILE: "keys/production.txt",
    USE_TOKEN: "true",
    POSTGRES_PASSWORD: "postgres",
    MAX_OUTPUT_TOKENS: "12800000",
    GIT_AUTHOR_EMAIL: "me@example.invalid",
    GIT_CONFIG_KEY_0: "safe.directory",
    KEYBOARD_LAYOUT: "us-international",
    ISSUE_KEY: "login-redirect-2",
    JIRA_KEY: "PROJ-1234",
    SORT_KEY: "created_at",
    S3_OBJECT_KEY: "reports/2024.csv",
    SSH_PUBLIC_KEY: "ssh-ed25519 AAAA",
    KEY_PREFIX: "staging-eu-1",
    UNSET_TOKEN: undefined,
  };
  expect(secretsIn(env)).toEqual([]);
});

test("a secret is masked as it is, as JSON spells it, and where it contains another", () => {
  const secrets = ["abc-1234", 'abc-1234"\nmore'];
  expect(mask(`${secrets[1]} ${JSON.stringify(secrets)}`, secrets)).toBe('*** ["***","***"]');
  expect(maskJson({ "abc-1234": [1, null, { at: "x abc-1234" }] }, secrets)).toEqual({
    "***": [1, null, { at: "x ***" }],
  });
});

test("a stream holds back only what may become a secret", () => {
  let written = "";
  const stream = maskingStream(["abc-1234"], (text) => (written += text));
  stream.write("one line\nthen abc-");
  expect(written).toBe("one line\nthen ");
  stream.write("1234 and ab");
  stream.end();
  expect(written).toBe("one line\nthen *** and ab");
});

test("wherever the chunks are cut, the stream gives what masking the whole text gives", () => {
  const text = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom("a", "b", '"', "\\"), minLength, maxLength });
  const property = fc.property(fc.array(text(2, 5), { maxLength: 3 }), fc.array(text(0, 6)), (secrets, chunks) => {
    let written = "";
    const stream = maskingStream(secrets, (piece) => (written += piece));
    for (const chunk of chunks) stream.write(chunk);
    stream.end();
    expect(written).toBe(mask(chunks.join(""), secrets));
    expect(secrets.filter((secret) => written.includes(secret))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test("a sealed text has no secret, and unseals to itself, even if it imitates a placeholder", () => {
  const env = { A_TOKEN: 'abc-1234"x', "npm_config_//host/:_authToken": "npm-5678-y", B_URL: "x://me:pass-9012@db" };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
  const pieces = [...Object.values(env), 'abc-1234\\"x', "<secret:", "<secret:A_TOKEN>", "A_TOKEN>", ":", "***"];
  const seal = sealer();
  const property = fc.property(fc.string({ unit: fc.constantFrom(...pieces) }), (text) => {
    expect(seal(text)).not.toMatch(/1234|5678|9012/);
    expect(unseal(seal(text))).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

# Starts your server, tests it from outside, and has an agent mend what fails. The server is stopped however the run ends.
# It gets a free port as $PORT, and the test gets its address as $URL. Use a server that picks up edits by itself.
#
#   wfe run examples/live-test.yaml serve="node --watch server.js" test="npm run e2e"
name: live-test
description: Start the server → test it → mend what fails → always stop it
inputs:
  - { name: serve, required: true, description: A command that serves on the port in $PORT }
  - { name: test, required: true, description: A command that tests the server at $URL }
steps:
  # When a command exits, wfe ends its process group. So the server gets a group of its own, and a file for its output.
  - id: start
    timeout: 2m
    env: { SERVE: "{{ serve }}", DIR: "{{ run.dir }}" }
    run: |
      node --input-type=module <<'END'
      import { spawn, spawnSync } from "node:child_process";
      import { once } from "node:events";
      import { existsSync, openSync, readFileSync, writeFileSync } from "node:fs";
      import { createServer } from "node:net";
      import { setTimeout as sleep } from "node:timers/promises";

      // A retry, a kill or --from runs this step again before "stop" has run, so it ends the server of its earlier run.
      const { DIR } = process.env;
      const earlier = existsSync(`${DIR}/server.pid`) && readFileSync(`${DIR}/server.pid`, "utf8");
      if (earlier && spawnSync("ps", ["-ww", "-o", "args=", "-p", earlier]).stdout.includes(DIR)) process.kill(-earlier);

      const probe = createServer().listen(0, "127.0.0.1");
      await once(probe, "listening");
      const PORT = probe.address().port;
      await once(probe.close(), "close");

      const [url, log] = [`http://127.0.0.1:${PORT}`, openSync(`${DIR}/server.log`, "w")];
      const options = { detached: true, stdio: ["ignore", log, log], env: { ...process.env, PORT } };
      // DIR is among the shell's arguments so that it can be recognised later.
      const server = spawn("sh", ["-c", 'eval "$SERVE"; exit', DIR], options);
      writeFileSync(`${DIR}/server.pid`, String(server.pid));
      server.on("exit", () => {
        console.error(`The server has ended:\n${readFileSync(`${DIR}/server.log`)}`);
        process.exit(1);
      });
      while (!(await fetch(url, { redirect: "manual" }).catch(() => false))) await sleep(100);
      console.log(url);
      process.exit(0);
      END

  - id: test
    depends_on: [start]
    env: { URL: "{{ steps.start.result }}" }
    run: [sh, -ec, "{{ test }}"]
    on_failure: continue

  - id: mend
    depends_on: [test]
    when: steps.test.status == "failed"
    env: { URL: "{{ steps.start.result }}" }
    prompt_template: |
      The project's server is running at {{ steps.start.result }}, and writes its output to {{ run.dir }}/server.log.
      `{{ test }}` fails against it. Find the cause and mend it. Weaken no test, and neither stop nor restart the server.
    verify: [sh, -ec, "{{ test }}"]
    retry: { max_attempts: 3 }

  - id: stop
    depends_on: [start, mend]
    always: true
    env: { DIR: "{{ run.dir }}" }
    # A clean-up must cope with a start that went wrong, and with an id that is another program's after a reboot.
    run: |
      test -s "$DIR/server.pid" || exit 0
      pid=$(cat "$DIR/server.pid")
      if ps -ww -o args= -p "$pid" | grep -qF "$DIR"; then kill -s TERM -- "-$pid"; fi

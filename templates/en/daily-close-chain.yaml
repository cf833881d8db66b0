name: daily-close-chain
description: Diary → changelog → commit
version: 1
cwd: "{{ run.home }}"
inputs:
  - { name: date, default: "{{ today }}", description: "The day to close, as YYYY-MM-DD" }
steps:
  - id: diary
    agent: fumio
    type: 织者
    access: edit
    allow: [Read, "git -C {{ run.started_in }} log *"] # To read the project where the run was started.
    prompt_template: |
      Write the diary for {{ date }}. If that is not a date, write nothing and answer failed.

      First gather the day's facts: the runs and commits listed below, and the notes in the vault, {{ run.cwd }},
      that changed that day (`git -C "{{ run.cwd }}" status` shows the uncommitted ones). A run's results are in
      `{{ run.home }}/workflows/runs/<name>.json`: only read them. Other people's commits are not the user's work.
      Follow the latest entries for place and form (see also `{{ run.cwd }}/.obsidian/daily-notes.json`); with none,
      use `{{ run.cwd }}/diary/YYYY-MM-DD.md`. Put "{{ date }}" in the entry. Say what was done, decided and left
      open, with links.
      If the entry exists, add only what it lacks and keep every word of the user's. Invent no events or feelings: a
      day with nothing on record gets one line that says so.

      Answer completed. In the summary, give the entry's path, with .md, and the day's main points.

      The day's runs, and its commits in every repository that a run has worked in:
      {{ date | activity | json: 1 }}
    env: { VAULT: "{{ run.cwd }}", MARK: "{{ date }}" }
    verify: wfe noted "$VAULT" --with="$MARK"
    retry: { max_attempts: 2, on_failure: pause }

  - id: changelog
    agent: fumio
    type: 织者
    depends_on: [diary]
    access: edit
    prompt_template: |
      Update the changelog of the vault, {{ run.cwd }}, from the diary for {{ date }}. If it has none, use
      `{{ run.cwd }}/CHANGELOG.md`, newest first.

      Record only what lasts: personas, rules, workflows and projects that were added, changed or removed. Give each
      one line with a link, under that day's heading. If the heading exists, merge into it without repeating, and
      leave other days alone.

      Answer completed with the path and the new lines. If the day brought no such change, edit nothing and begin the
      summary with "No change".
    verify: [wfe, noted, --optional, --unless=No change]
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    depends_on: [changelog]
    access: edit
    writes: []
    prompt_template: |
      Word the commit message of the diary and the changelog for {{ date }}.

      The engine commits this run's files by itself, so change no file and do not commit. Your summary is the commit
      message and nothing else: a subject line and, if there is more to say, a blank line and a short body. Follow the
      language and style of `git -C "{{ run.cwd }}" log -5`.

      Files that this run changed (paths from the root of the vault's repository): {{ run.changed }}
      Name in the report's `data.left`, as in `{"left": ["path"]}`, any of them that must stay out of the commit:
      caches, secrets and files unrelated to this work.

      Answer completed. If nothing changed, or outside a git repository, let the summary say so: no commit is made.
    verify: [wfe, commit, --whole]
    retry: { max_attempts: 2 }
    # Only a pre-commit hook's refusal goes back. A refused message is worded again, and then the run pauses.
    on_failure: { goto: changelog, max_loops: 2, then: pause }

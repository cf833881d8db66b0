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
    access: full
    depends_on: [changelog]
    prompt_template: |
      Commit the diary and the changelog for {{ date }}.

      Files that this run changed: {{ run.changed }}
      Files that the user had changed before it: {{ run.dirty }}
      Both lists are paths from the root of the vault's repository. Your shell may be in another repository, so
      begin every git command with `git -C "{{ run.root }}"`.

      1. Read `git -C "{{ run.root }}" status`, the diff of the first list, and
         `git -C "{{ run.root }}" log -5` for the language and style of messages.
      2. Commit files of the first list only, and leave out: those also on the second list (they hold the user's
         uncommitted work) and changes that make no sense without them; build output, caches and secrets; anything
         unrelated to this work.
      3. Run `git -C "{{ run.root }}" add -- <paths>`, then `git -C "{{ run.root }}" commit -m <message> -- <paths>`.
         Without paths, the commit would also take whatever the user has staged.
      4. Name every file of the first list that you left out in the report's `data.left`, as in
         `{"left": ["path"]}`, and say why in the summary.

      Do not edit, push or skip hooks. Do not use `add -A`, `commit -a`, `stash` or `clean`, or discard any change.
      Answer completed with the commit's hash and subject. With nothing to commit, or outside a git repository, say
      so: that is completed too. If git or a hook refuses the commit, answer failed with its output.
    verify: [wfe, committed]
    retry: { max_attempts: 2, on_failure: pause }

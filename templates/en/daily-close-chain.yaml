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

      First gather the day's facts: this vault's `git log` and the notes changed that day; that day's runs in
      `workflows/runs/` (dated by name; only read them, and skip this one); and the commits of the project that the
      user was in, if it is a repository (`git -C {{ run.started_in }} log`).
      Follow the latest entries for place and form (see also `.obsidian/daily-notes.json`); with none, use
      `diary/YYYY-MM-DD.md`. Put "{{ date }}" in the entry. Say what was done, decided and left open, with links.
      If the entry exists, add only what it lacks and keep every word of the user's. Invent no events or feelings: a
      day with nothing on record gets one line that says so.

      Answer completed. In the summary, give the entry's path, with .md, and the day's main points.
    env: { VAULT: "{{ run.home }}", MARK: "{{ date }}" }
    # The summary must name a note that exists and has MARK in its path or text.
    verify: |
      report=$(cat)
      cd "$VAULT"
      find -L . -name '.?*' -prune -o -type f -name '*.md' -size +0 -print 2>/dev/null |
        while IFS= read -r note; do
          case $report in *"${note#./}"*) printf '%s\n' "$note"; cat "$note" ;; esac
        done | grep -qF -e "$MARK" && exit 0
      printf 'The summary names no note in %s that mentions "%s". ' "$VAULT" "$MARK"
      echo 'Write the note, and give its path, with .md, in the summary.'
      exit 1
    retry: { max_attempts: 2, on_failure: pause }

  - id: changelog
    agent: fumio
    type: 织者
    depends_on: [diary]
    access: edit
    prompt_template: |
      Update this vault's changelog from the diary for {{ date }}. If it has none, use `CHANGELOG.md`, newest first.

      Record only what lasts: personas, rules, workflows and projects that were added, changed or removed. Give each
      one line with a link, under that day's heading. If the heading exists, merge into it without repeating, and
      leave other days alone.

      Answer completed with the path and the new lines. If the day brought no such change, edit nothing and say so.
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
      Both lists are paths from the repository's root, so run git from there.

      1. Read `git status`, the diff of the first list, and `git log -5` for the language and style of messages.
      2. Commit files of the first list only, and leave out: those also on the second list (they hold the user's
         uncommitted work) and changes that make no sense without them; build output, caches and secrets; anything
         unrelated to this work.
      3. Run `git add -- <paths>`, then `git commit -m <message> -- <paths>`. Without paths, the commit would also
         take whatever the user has staged.
      4. Name every file of the first list that you left out in the report's `data.left`, as in
         `{"left": ["path"]}`, and say why in the summary.

      Do not edit, push or skip hooks. Do not use `git add -A`, `commit -a`, `stash` or `clean`, or discard any change.
      Answer completed with the commit's hash and subject. With nothing to commit, or outside a git repository, say
      so: that is completed too. If git or a hook refuses the commit, answer failed with its output.
    verify: [wfe, committed]
    retry: { max_attempts: 2, on_failure: pause }

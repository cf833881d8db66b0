name: feedback-chain
description: Record feedback → turn it into rules → document → commit
version: 1
cwd: "{{ run.home }}"
inputs:
  - { name: feedback, required: true, description: "What went wrong, or what to do from now on" }
steps:
  - id: record
    agent: fumio
    type: 织者
    access: edit
    prompt_template: |
      Record this feedback from the user:
      {{ feedback }}

      They gave it while working in {{ run.started_in }}

      Put it where this vault keeps feedback or, if there is no such place, in
      `feedback/{{ today }}-<short-title>.md`. Date it {{ today }}, quote it word for word (secrets excepted), then
      say what it is about and what is wanted instead. Search for earlier feedback of the same kind and link to it.
      Only record: add no circumstances that the user did not give, and make no rules.

      Answer completed. In the summary, give the note's path, with .md, and any earlier feedback like it.
    env: { VAULT: "{{ run.home }}", MARK: "{{ today }}" }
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

  - id: digest
    agent: raiga
    type: 吞食者
    depends_on: [record]
    access: edit
    prompt_template: |
      Turn this feedback into rules:
      {{ feedback }}

      1. Read the new record and the rules in force: the vault's CLAUDE.md, its notes of rules, and
         `agents/<type>/<name>/WhoAmI.md` of any persona concerned.
      2. Write "when this happens, do that, because", no wider than the feedback supports. Amend a similar rule
         rather than add a second. Where an old rule conflicts, this feedback wins: say which rule it replaced.
      3. Put each rule in one place: a persona's existing WhoAmI.md if it concerns that persona alone, else the
         vault's file of rules, or `CLAUDE.md` at its root if it has none.

      Never create a WhoAmI.md to hold a rule: it would replace the whole bundled persona of that name. Change
      nothing outside the vault. If a rule belongs elsewhere, give its text and place in the summary.

      Answer completed with each rule's text and path. If the case was a one-off, or a rule covers it already, change
      nothing and say why: that is completed too.
    retry: { max_attempts: 2, on_failure: pause }

  - id: docs
    agent: fumio
    type: 织者
    depends_on: [digest]
    access: edit
    prompt_template: |
      Close this feedback. Its record:
      {{ steps.record.result }}

      End the record with what came of it: a link to each rule, or the reason why none was made. If the vault has an
      index of feedback or a changelog, add a line to each. Correct notes that still cite a rule that was replaced.
      Leave the user's words and the rules' wording alone, and make no second copy of a rule.

      Answer completed with the files that you edited.
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    access: full
    depends_on: [docs]
    prompt_template: |
      Commit the record of this feedback, and the rules that came of it:
      {{ steps.digest.result }}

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

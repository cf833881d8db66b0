# One agent for each file, four at a time, each in a tree of its own. Only a finished file reaches yours, and a run
# that is stopped resumes with the files that are left.
#
#   wfe run examples/migrate.yaml old=assertEquals new=assertEqual test="npm test"
name: migrate
description: Find the files → migrate each → test → commit
inputs:
  - { name: old, required: true, description: The text that marks a file as not yet migrated }
  - { name: new, required: true, description: What to use instead }
  - { name: test, description: A command that must pass afterwards }
steps:
  - id: find
    env: { OLD: "{{ old }}" }
    # git grep exits 1 when it finds nothing, and an empty list is a fine answer.
    run: git -c core.quotePath=false grep -IlwF -e "$OLD" || test $? = 1

  - id: migrate
    depends_on: [find]
    for_each: 'steps.find.result | split: "\n"'
    max_parallel: 4
    isolate: true
    agent: tetsu
    type: 蚁工
    access: edit
    # Patterns start at the repository's root. The second is for a run that starts in a subfolder.
    writes: ["{{ item }}", "**/{{ item }}"]
    prompt_template: |
      In `{{ item }}`, replace every use of `{{ old }}` with `{{ new }}`, in comments too, and adapt the code around
      it so that it behaves as before. Edit no other file: other agents are working on them.

      Answer completed once the file no longer has the word `{{ old }}`. If a use cannot be migrated, answer failed
      with its line and the reason.
    env: { OLD: "{{ old }}", FILE: "{{ item }}" }
    verify: |
      test -f "$FILE" || { echo "The file is gone."; exit 1; }
      if grep -nwF -e "$OLD" -- "$FILE"; then echo "These lines are not migrated."; exit 1; fi
    retry: { max_attempts: 2, on_failure: pause }

  - id: test
    depends_on: [migrate]
    when: test
    run: [sh, -ec, "{{ test }}"]
    on_failure: pause

  - id: commit
    depends_on: [test]
    agent: tetsu
    type: 蚁工
    access: edit
    writes: []
    prompt_template: |
      Word the commit message of the migration from `{{ old }}` to `{{ new }}`, in the style of `git log -5`. The
      engine commits with your summary as the message, so do not commit.
      Name any build output among these files in `data.left`, which keeps it out: {{ run.changed }}
    verify: [wfe, commit]
    retry: { max_attempts: 2, on_failure: pause }

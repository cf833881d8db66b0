# One agent for each file, four at a time. A run that is stopped resumes with the files that are left.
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
    agent: tetsu
    type: 蚁工
    access: edit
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
    prompt_template: |
      Commit the migration from `{{ old }}` to `{{ new }}`. From the repository's root, commit these files by path
      (`git commit -m <message> -- <paths>`): {{ run.changed }}
      Leave out build output, and these files, which hold the user's own work: {{ run.dirty }}
      Name what you leave out of the first list in `data.left`. Nothing to commit is completed too.
    verify: [wfe, committed]
    retry: { max_attempts: 2, on_failure: pause }

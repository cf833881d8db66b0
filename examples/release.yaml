# Nothing is committed or tagged until a person approves. A refusal's comment goes back to the writer.
#
#   wfe run examples/release.yaml tag=v1.2.0 test="npm test"
#   wfe approve <run> approval          or: wfe reject <run> approval "Mention the new flag"
name: release
description: Check → write the notes → approve → commit and tag
inputs:
  - { name: tag, required: true, description: "The new tag, such as v1.2.0" }
  - { name: test, required: true, description: The command that runs the tests }
steps:
  - id: check
    env: { TAG: "{{ tag }}" }
    run: |
      git check-ref-format "refs/tags/$TAG" || { echo "That cannot be the name of a tag."; exit 1; }
      if git show-ref --quiet --verify "refs/tags/$TAG"; then echo "That tag exists already."; exit 1; fi
      git diff --quiet HEAD || { echo "Commit or stash your changes first: the tests must see what is released."; exit 1; }

  - id: test
    depends_on: [check]
    run: [sh, -ec, "{{ test }}"]
    timeout: 30m

  - id: notes
    depends_on: [test]
    agent: fumio
    type: 织者
    access: edit
    writes: [CHANGELOG.md]
    prompt_template: |
      Read the commits since the last tag, and add a section "{{ tag }} ({{ today }})" at the top of CHANGELOG.md.
      Say what a user will notice, breaking changes first. Edit no other file.
      Answer completed with the text of the section.
    env: { TAG: "{{ tag }}" }
    verify: |
      grep -qF -e "$TAG" CHANGELOG.md || { echo "CHANGELOG.md has no section for this tag."; exit 1; }
    retry: { max_attempts: 2, on_failure: pause }

  - id: approval
    depends_on: [notes]
    approval: |
      Release {{ tag }} with these notes?

      {{ run.diff }}
    on_failure: { goto: notes, max_loops: 3 }

  - id: tag
    depends_on: [approval]
    env: { TAG: "{{ tag }}" }
    run: |
      git add -- CHANGELOG.md
      git diff --cached --quiet -- CHANGELOG.md || git commit --quiet -m "Release $TAG" -- CHANGELOG.md
      git tag -a -m "Release $TAG" -- "$TAG"
      printf 'Tagged %s. Publish it with: git push --follow-tags\n' "$TAG"
    on_failure: pause

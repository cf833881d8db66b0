name: resolve-conflicts
description: Resolve → look for markers → audit; started by wfe merge --resolve
version: 1
inputs:
  - { name: files, required: true, description: "The files that conflict, one on each line" }
  - { name: ours, default: HEAD, description: The commit that is merged into }
  - { name: theirs, default: MERGE_HEAD, description: The commit that is merged }
  - { name: conflicts, description: What git said of the conflicts }
  - { name: writes, default: "{{ files }}", description: "Patterns for the files that may change, one on each line" }
  - { name: merging, description: The run whose branch is merged }
  - { name: task, description: What that run was to do }
  - { name: test, description: A command that must pass on the merged files }
  - { name: protect, default: ":tests", description: Patterns for the tests and their configuration }
steps:
  - id: resolve
    agent: tetsu
    type: 蚁工
    access: full
    prompt_template: |
      Resolve the conflicts of a git merge in these files (paths from the repository's root):
      {{ files }}

      {{ conflicts }}

      The working tree holds the merge of {{ theirs }} (the incoming work) into {{ ours }} (the current branch).
      The incoming work's task: {{ task | default: "see its commits" }}

      1. Find out what each side meant: git log -p --left-right {{ ours }}...{{ theirs }} -- <file>
      2. Edit each file so that it does what both sides meant, and remove every conflict marker. In a changelog, a list
         or a test file, keep both sides' entries. A file without markers is binary, or was deleted or moved by one
         side: decide which version is to stay.
      3. Run the tests: {{ test | default: "no command was given, so use the project's own" }}

      Change no other file, and never delete, skip or weaken a test. Do not commit, merge or switch branches.

      Answer completed with what you kept of each side, and why. If the two sides contradict each other, answer
      question. If the tests cannot pass unless another file changes, answer failed and name it.
    writes: ["{{ writes }}"]
    verify: [sh, -ec, "{{ test }}"]
    protect: '{{ protect | replace: ",", " " | replace: "，", " " | normalize_whitespace | split: " " }}'
    retry: { max_attempts: 3, on_failure: pause }

  # A line that one of the sides already had, as in a manual about merging, is no marker.
  - id: markers
    depends_on: [resolve]
    env:
      ROOT: "{{ run.root }}"
      FILES: "{{ files }}"
      OURS: "{{ ours }}"
      THEIRS: "{{ theirs }}"
      KNOWN: "{{ run.dir }}/known-lines"
    run: |
      cd "$ROOT"
      marker='^([<>|]{7,}|={7})([[:space:]]|$)'
      found=$(printf '%s\n' "$FILES" | while IFS= read -r file; do
        [ -f "$file" ] || continue
        for side in "$OURS" "$THEIRS"; do git show "$side:$file" 2>/dev/null || true; echo; done |
          { grep -aE "$marker" || echo none; } >"$KNOWN"
        grep -aE "$marker" "./$file" | grep -avxFf "$KNOWN" |
          while IFS= read -r line; do printf '%s: %s\n' "$file" "$line"; done
      done)
      [ -z "$found" ] || { printf 'Conflict markers are left:\n%s\n' "$found"; exit 1; }
    writes: []
    retry: { max_attempts: 1 }
    on_failure: { goto: resolve, max_loops: 2, then: pause }

  - id: audit
    agent: shin
    type: Auditor
    depends_on: [markers]
    access: read
    prompt_template: |
      Audit how the conflicts of a git merge were resolved in these files (paths from the repository's root):
      {{ files }}

      What each side changed: git log -p --left-right {{ ours }}...{{ theirs }} -- <file>
      Test command: {{ test | default: "none, so the engine has run no test" }}
      Count a test as passed only if the engine's own findings in this brief say so, whatever the resolver says.

      Decide:
      - Does the result still do what each side meant? Was a line, an entry or a test of either side dropped?
      - Does it hold anything that neither side had, and that the merge does not need?

      Answer rejected if there is a defect that must be mended, and list them all with file:line. Otherwise answer
      completed, with what you checked. Faults that one side had before the merge are no grounds to reject.

      The resolution, as a diff from the files with their conflict markers:
      {{ run.diff }}
    retry: { max_attempts: 2 }
    on_failure: { goto: resolve, max_loops: 2, then: pause }

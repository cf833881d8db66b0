name: review-chain
description: Review in parallel → fix → recheck → commit
version: 1
inputs:
  - name: scope
    description: Paths, commits or a feature to review; without it, the uncommitted changes, else the last commit
steps:
  - id: correctness
    agent: shin
    type: Auditor
    access: read
    prompt_template: |
      Review for correctness. Others cover security and design.
      Scope: {{ scope | default: "the uncommitted changes or, if there are none, the last commit" }}

      Learn what the code should do from its tests, docs and callers, then trace real inputs through it: boundaries
      and empty values, error paths, concurrency and order, resources never released, callers that break, tests that
      cannot fail. It is a finding only if you can say what triggers it.

      Give each finding a level (must fix, or suggestion), its file:line, what triggers it and what follows, and the
      smallest cure. Put the worst first. If there are none, say so and list what you checked.
      Answer completed with or without findings: the next step fixes them. Answer failed only if you cannot find
      what you are to review.
    retry: { max_attempts: 2, on_failure: pause }

  - id: security
    agent: haku
    type: 药师
    access: read
    prompt_template: |
      Review for security. Others cover correctness and design.
      Scope: {{ scope | default: "the uncommitted changes or, if there are none, the last commit" }}

      Find where untrusted data enters and follow it to where it is used: a shell, SQL, a path, HTML, a deserialiser,
      an outgoing request. Then look at permission checks, secrets in code and logs, unsafe defaults and new
      dependencies. Before you report a hole, confirm that nothing upstream closes it. Read the code and attack
      nothing. Give a secret's place, never its value.

      Give each finding a level (must fix, or suggestion), its file:line, what triggers it and what follows, and the
      smallest cure. Put the worst first. If there are none, say so and list what you checked.
      Answer completed with or without findings: the next step fixes them. Answer failed only if you cannot find
      what you are to review.
    retry: { max_attempts: 2, on_failure: pause }

  - id: design
    agent: kaze
    type: Explore
    access: read
    prompt_template: |
      Review the design. Others cover correctness and security.
      Scope: {{ scope | default: "the uncommitted changes or, if there are none, the last commit" }}

      Read the project's conventions and the neighbouring modules, and judge by those: code that repeats what exists,
      crosses a layer, is dead or needlessly abstract; names that mislead; interfaces that invite misuse. For each
      finding, point to the project's own better example or to a concrete cost. Only a breach of the project's stated
      rules is a must fix.

      Give each finding a level (must fix, or suggestion), its file:line, what triggers it and what follows, and the
      smallest cure. Put the worst first. If there are none, say so and list what you checked.
      Answer completed with or without findings: the next step fixes them. Answer failed only if you cannot find
      what you are to review.
    retry: { max_attempts: 2, on_failure: pause }

  - id: fix
    agent: tetsu
    type: 蚁工
    depends_on: [correctness, security, design]
    access: full
    prompt_template: |
      Act on the findings of the three reviews.
      Scope: {{ scope | default: "the uncommitted changes or, if there are none, the last commit" }}

      Merge duplicates and check each finding against the code: reviewers err too. Mend every true must fix, with a
      test where behaviour changes. Take a suggestion only if it is small and safe. Then run the project's tests.
      Stay within the scope, weaken no test, and do not commit. These files hold the user's uncommitted work (paths
      from the repository's root), so touch only what a finding points to: {{ run.dirty }}

      Answer completed with the tests' result and each finding's fate: fixed (where), untrue (the evidence) or
      declined (why). If nothing needs fixing, change nothing: that is completed too. Answer failed if a must fix is
      beyond you.
    retry: { max_attempts: 2, on_failure: pause }

  - id: recheck
    agent: shin
    type: Auditor
    depends_on: [fix]
    access: read
    prompt_template: |
      Recheck: is every must fix below really mended, or refuted with evidence? Did the changes bring a new defect or
      weaken a test? Go by the code, not by the fixer's account.

      Answer rejected if a must fix is open or there is a new defect. List them all at once, with file:line and what
      would pass. Otherwise answer completed. Do not start the review afresh, or reject over a declined suggestion.

      The correctness review:
      {{ steps.correctness.result }}

      The security review:
      {{ steps.security.result }}

      The design review:
      {{ steps.design.result }}

      All that this run changed, without the user's earlier work (empty outside git: read the files instead):
      {{ run.diff }}
    retry: { max_attempts: 2 }
    on_failure: { goto: fix, max_loops: 2, then: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    access: full
    depends_on: [recheck]
    prompt_template: |
      Commit the fixes that followed the review. The fixer's account:
      {{ steps.fix.result }}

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

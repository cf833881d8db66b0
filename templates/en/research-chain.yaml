name: research-chain
description: Research three ways → archive
version: 1
inputs:
  - { name: topic, required: true, description: The question to research }
steps:
  - id: sources
    agent: yomi
    type: 斥候
    access: read
    allow: [WebSearch, WebFetch]
    prompt_template: |
      Find the primary sources on: {{ topic }}

      Look for official documentation, specifications, papers and release notes. Open them: a search snippet is not a
      source. Confirm each key claim in a second, independent one. Today is {{ today }}; mind dates and versions.
      Others cover practice and alternatives.

      Answer completed: the conclusions first, each with its link and date, then where sources disagree and what you
      could not find. If you cannot reach the web, answer failed rather than pass off memory as a source.
    retry: { max_attempts: 2, on_failure: pause }

  - id: practice
    agent: kaze
    type: Explore
    access: read
    allow: [WebSearch, WebFetch]
    prompt_template: |
      Find out how this is done in practice: {{ topic }}

      If the current project bears on it, start with its code and dependencies. Then read two or three real
      implementations or cases, and the problems that their users report: how it was done, what it cost, where it
      broke. Others cover official sources and alternatives. Put nothing private in a search or a URL.

      Answer completed: what works, the usual traps, and what follows for this project, each with file:line or a
      link. If you found no real case, say so.
    retry: { max_attempts: 2, on_failure: pause }

  - id: alternatives
    agent: mirin
    type: Explore
    access: read
    allow: [WebSearch, WebFetch]
    dirs: ["{{ run.home }}"]
    prompt_template: |
      Find the alternatives: {{ topic }}

      First look for earlier decisions in the project's documents and in the vault, {{ run.home }} (skip
      `{{ run.home }}/workflows/runs/`), then look outside. Choose two to four real options, doing nothing among them,
      and compare them by the same criteria. Put nothing private in a search or a URL.

      Answer completed: a table, the conditions under which each option wins, and the best case against the usual
      choice, all with sources. Write "unknown" where you do not know.
    retry: { max_attempts: 2, on_failure: pause }

  - id: archive
    agent: fumio
    type: 织者
    depends_on: [sources, practice, alternatives]
    access: edit
    writes: ["*.md"]
    dirs: ["{{ run.home }}"]
    prompt_template: |
      Make one note of the three lines of research on: {{ topic }}

      Write it in the vault, {{ run.home }}. Update a note on this topic if there is one; else put it with other
      research or, failing that, in `{{ run.home }}/research/{{ today }}-<short-title>.md`.
      Date it {{ today }}. Arrange it by question, not by report: the conclusion and how sure it is, the evidence, the
      options compared, conflicts and unknowns, sources. Keep each claim with its source, and add no fact or link that
      the reports lack. If one line brought nothing, say so.
      Change nothing in the project, and do not commit.

      Answer completed. In the summary, give the note's path, with .md, and the conclusion in a few sentences.
    env: { VAULT: "{{ run.home }}", MARK: "{{ today }}" }
    verify: wfe noted "$VAULT" --with="$MARK"
    retry: { max_attempts: 2, on_failure: pause }

name: project-init-chain
description: Create a project → map of content → commit
version: 1
cwd: "{{ run.home }}"
inputs:
  - { name: name, required: true, description: "The project's name, which names its folder" }
  - { name: purpose, description: What the project is to achieve }
steps:
  - id: create
    agent: tetsu
    type: 蚁工
    access: edit
    prompt_template: |
      Create the project "{{ name }}" in the vault, {{ run.cwd }}.
      Its purpose: {{ purpose | default: "not given; mark it as still to be written, and do not make one up" }}

      The name becomes a folder: if it holds a slash or starts with a dot, write nothing and answer failed.
      Look at one or two existing projects and any project template, and follow their place, layout and front matter.
      With none, create only `{{ run.cwd }}/projects/{{ name }}/README.md`. Title the main note "{{ name }}", and give
      the purpose, the status, the date of creation, {{ today }}, and the next steps.
      If the project exists, add what is missing and overwrite nothing. Make no empty folders, no repository and no
      commit. The map of content is the next step's.

      Answer completed. In the summary, give the paths, with .md, of the main note and any other new file.
    env: { VAULT: "{{ run.cwd }}", MARK: "{{ name }}" }
    verify: wfe noted "$VAULT" --with="$MARK"
    retry: { max_attempts: 2, on_failure: pause }

  - id: moc
    agent: fumio
    type: 织者
    depends_on: [create]
    access: edit
    prompt_template: |
      Write an Obsidian map of content (MOC) for the project "{{ name }}" in the vault, {{ run.cwd }}.

      Follow the vault's other maps for place and form; with none, create `{{ name }} MOC.md` in the project's folder.
      Put the project's name in the title and say in a sentence what it is. Then list `[[links]]` in groups, each with
      a few words: the project's own notes, and older ones that a search shows to be relevant. Link only to notes that
      exist, by path where a name is shared (README).
      If the vault has a top index or a list of projects, add a line for this map. If the map exists, add only the
      links that it lacks.

      Answer completed. In the summary, give the map's path, with .md. If the map lacked nothing, begin the summary
      with "No change".
    env: { VAULT: "{{ run.cwd }}", MARK: "{{ name }}" }
    verify: wfe noted "$VAULT" --new --with="$MARK" --unless="No change"
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    depends_on: [moc]
    access: edit
    writes: []
    prompt_template: |
      Word the commit message of the new project "{{ name }}" and its map of content.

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
    on_failure: { goto: moc, max_loops: 2, then: pause }

name: project-init-chain
description: 创建项目→MOC→提交
version: 1
cwd: "{{ run.home }}"
inputs:
  - { name: name, required: true, description: 项目的名字，用作文件夹名 }
  - { name: purpose, description: 这个项目要达成什么 }
steps:
  - id: create
    agent: tetsu
    type: 蚁工
    access: edit
    prompt_template: |
      在笔记库 {{ run.cwd }} 里创建项目「{{ name }}」。目标：{{ purpose | default: "用户没有说明，标为待填写，不要替用户编" }}

      名字会用作文件夹名；含有斜杠或以点开头时，什么都不要写，报 failed。
      先看一两个已有的项目和项目模板，沿用它们的位置、结构和 front matter；没有惯例就只建 `{{ run.cwd }}/projects/{{ name }}/README.md`。主笔记以「{{ name }}」为标题，写目标、状态、创建日期 {{ today }} 和下一步。
      项目已存在就只补缺的，不覆盖任何内容。不建空文件夹，不建仓库，不提交；MOC 留给下一步。

      报 completed，在总结里给出主笔记和其他新文件的路径（含 .md）。
    env: { VAULT: "{{ run.cwd }}", MARK: "{{ name }}" }
    verify: wfe noted "$VAULT" --with="$MARK"
    retry: { max_attempts: 2, on_failure: pause }

  - id: moc
    agent: fumio
    type: 织者
    depends_on: [create]
    access: edit
    prompt_template: |
      在笔记库 {{ run.cwd }} 里为项目「{{ name }}」写一篇 Obsidian 内容地图（MOC）。

      沿用已有 MOC 的位置和格式；没有就在项目文件夹里建 `{{ name }} MOC.md`。标题带上项目名，用一句话介绍项目，再分组列出 `[[双链]]`：项目自己的笔记，以及搜索到的确实相关的旧笔记，每条附半句说明。只链接存在的笔记，重名的（如 README）带上路径。
      笔记库有总索引或项目列表的话，加一行指向这篇 MOC。MOC 已存在就只补缺的链接。

      报 completed，在总结里给出 MOC 的路径（含 .md）。MOC 本来就不缺什么的话，总结以「没有改动」开头。
    env: { VAULT: "{{ run.cwd }}", MARK: "{{ name }}" }
    verify: wfe noted "$VAULT" --new --with="$MARK" --unless="没有改动"
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    depends_on: [moc]
    access: edit
    writes: []
    prompt_template: |
      为新项目「{{ name }}」和它的 MOC 写提交信息。

      引擎会自己提交本次运行改动的文件，所以不要改文件，也不要提交。你的 summary 就是提交信息，不要夹带别的内容：一行标题；还有话要说，就空一行再写几句正文。语言和格式沿用 `git -C "{{ run.cwd }}" log -5`。

      本次运行改动的文件（路径相对笔记库所在仓库的根目录）：{{ run.changed }}
      其中不该提交的，逐个写进报告的 `data.left`（如 `{"left": ["路径"]}`）：缓存、密钥，以及与本次工作无关的文件。

      写好就报 completed。没有改动，或这里不是 git 仓库，就在 summary 里如实说明：这时不会产生提交。
    verify: [wfe, commit, --whole]
    retry: { max_attempts: 2 }
    # 只有 pre-commit 钩子拒绝时才退回。提交信息被拒则重写，仍不通过就暂停。
    on_failure: { goto: moc, max_loops: 2, then: pause }

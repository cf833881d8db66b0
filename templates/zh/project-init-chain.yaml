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
    access: full
    depends_on: [moc]
    prompt_template: |
      提交新项目「{{ name }}」和它的 MOC。

      本次运行改动的文件：{{ run.changed }}
      用户在运行之前就改过的文件：{{ run.dirty }}
      两份清单都是相对笔记库所在仓库根目录的路径。你的 shell 可能在别的仓库里，所以每条 git 命令都要以 `git -C "{{ run.root }}"` 开头。

      1. 先看 `git -C "{{ run.root }}" status` 和第一份清单的 diff，再看 `git -C "{{ run.root }}" log -5`，提交信息沿用仓库的语言和格式。
      2. 只提交第一份清单里的文件，但要留下这几类：同时出现在第二份清单里的（里面有用户没提交的内容）以及离开它就不成立的改动；构建产物、缓存、密钥；与本次工作无关的。
      3. 先 `git -C "{{ run.root }}" add -- <路径…>`，再 `git -C "{{ run.root }}" commit -m <信息> -- <路径…>`。commit 也要带路径，否则用户已暂存的内容会被一起提交。
      4. 第一份清单里没有提交的文件，逐个写进报告的 `data.left`（如 `{"left": ["路径"]}`），并在总结里说明原因。

      不改文件，不推送，不跳过钩子；不用 `add -A`、`commit -a`、`stash`、`clean`，不丢弃任何改动。
      提交成功就报 completed，写上哈希和标题。没有可提交的内容，或这里不是 git 仓库，如实说明，同样报 completed。git 或钩子拒绝提交时报 failed，附上它的输出。
    verify: [wfe, committed]
    retry: { max_attempts: 2, on_failure: pause }

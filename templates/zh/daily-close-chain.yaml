name: daily-close-chain
description: 日记→changelog→提交
version: 1
cwd: "{{ run.home }}"
inputs:
  - { name: date, default: "{{ today }}", description: 要总结的日期，YYYY-MM-DD }
steps:
  - id: diary
    agent: fumio
    type: 织者
    access: edit
    allow: [Read, "git -C {{ run.started_in }} log *"] # 只读：启动时所在的项目
    prompt_template: |
      写 {{ date }} 的日记。如果这不是一个日期，什么都不要写，报 failed。

      先收集当天的事实：下面列出的运行和提交，以及笔记库 {{ run.cwd }} 里当天改过的笔记（未提交的用 `git -C "{{ run.cwd }}" status` 查看）。运行的结果在 `{{ run.home }}/workflows/runs/<name>.json`，只读。别人的提交不算用户做的事。
      位置和格式沿用最近几篇日记（也可看 `{{ run.cwd }}/.obsidian/daily-notes.json`）；没有惯例就用 `{{ run.cwd }}/diary/YYYY-MM-DD.md`。文中注明「{{ date }}」，写做完的事、做出的决定、没做完的事，并链接相关笔记。
      日记已存在就只补缺的，用户写的字一个都不改。不虚构事情和心情；当天没有记录，写一行说明即可。

      报 completed，在总结里给出日记的路径（含 .md）和当天的要点。

      当天的运行，以及各次运行所在仓库里当天的提交：
      {{ date | activity | json: 1 }}
    env: { VAULT: "{{ run.cwd }}", MARK: "{{ date }}" }
    verify: wfe noted "$VAULT" --with="$MARK"
    retry: { max_attempts: 2, on_failure: pause }

  - id: changelog
    agent: fumio
    type: 织者
    depends_on: [diary]
    access: edit
    prompt_template: |
      根据 {{ date }} 的日记更新笔记库 {{ run.cwd }} 的 changelog；还没有就用 `{{ run.cwd }}/CHANGELOG.md`，新的在上。

      只记会留下来的变化：角色、规则、工作流、项目的新增、修改和移除。一项一行，附链接，放在这一天的标题下。标题已存在就合并进去，不重复，不改其他日期的内容。

      报 completed，给出路径和新增的行。当天没有这类变化就不改，总结以「没有改动」开头。
    verify: [wfe, noted, --optional, --unless=没有改动]
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    access: full
    depends_on: [changelog]
    prompt_template: |
      提交 {{ date }} 的日记和 changelog。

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

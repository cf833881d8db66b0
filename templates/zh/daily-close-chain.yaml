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
    depends_on: [changelog]
    access: edit
    writes: []
    prompt_template: |
      为 {{ date }} 的日记和 changelog 写提交信息。

      引擎会自己提交本次运行改动的文件，所以不要改文件，也不要提交。你的 summary 就是提交信息，不要夹带别的内容：一行标题；还有话要说，就空一行再写几句正文。语言和格式沿用 `git -C "{{ run.cwd }}" log -5`。

      本次运行改动的文件（路径相对笔记库所在仓库的根目录）：{{ run.changed }}
      其中不该提交的，逐个写进报告的 `data.left`（如 `{"left": ["路径"]}`）：缓存、密钥，以及与本次工作无关的文件。

      写好就报 completed。没有改动，或这里不是 git 仓库，就在 summary 里如实说明：这时不会产生提交。
    verify: [wfe, commit, --whole]
    retry: { max_attempts: 2 }
    # 只有 pre-commit 钩子拒绝时才退回。提交信息被拒则重写，仍不通过就暂停。
    on_failure: { goto: changelog, max_loops: 2, then: pause }

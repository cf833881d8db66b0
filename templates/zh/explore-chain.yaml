name: explore-chain
description: 并行探索→文档记录
version: 1
inputs:
  - { name: topic, required: true, description: 想弄清这个项目的什么 }
steps:
  - id: code
    agent: kaze
    type: Explore
    access: read
    prompt_template: |
      从代码里弄清：{{ topic }}

      找到入口，沿真实的调用链读到底，再看测试保证了哪些行为。文档和历史另有人查。

      报 completed：先用几句话给出答案，再写关键文件与函数（文件:行号）、数据怎样流动、改动时要当心什么、哪些没能确认。代码里没有相关内容也是答案，写明搜过什么。
    retry: { max_attempts: 2, on_failure: pause }

  - id: context
    agent: mirin
    type: Explore
    access: read
    dirs: ["{{ run.home }}"]
    prompt_template: |
      从文档和历史里弄清来龙去脉：{{ topic }}

      查 README、设计文档、changelog、相关文件的 `git log` 与 `git blame`，以及用户的笔记库 {{ run.home }}（跳过 `{{ run.home }}/workflows/runs/`）。代码现在怎样运作另有人查。

      报 completed：为什么是现在这样、试过又放弃了什么、还有哪些约束和遗留问题，每条注明出处（路径或提交）和日期。指出互相矛盾或可能过时的说法。没有记载就直说，写明查过哪里。
    retry: { max_attempts: 2, on_failure: pause }

  - id: record
    agent: fumio
    type: 织者
    depends_on: [code, context]
    access: edit
    writes: ["*.md"]
    dirs: ["{{ run.home }}"]
    prompt_template: |
      把两路探索合成一篇笔记。主题：{{ topic }}

      写进笔记库 {{ run.home }}：已有同主题的笔记就更新它，否则放在同类笔记所在的位置；没有惯例就用 `{{ run.home }}/notes/{{ today }}-<简短标题>.md`。
      开头注明日期 {{ today }} 和项目 {{ run.cwd }}（提交：{{ run.base | default: "无" }}）。先写结论，再写运作方式、由来和未决问题，保留文件:行号等出处。代码与文档说法不一时，两边都写，并标明现状以代码为准。
      不改项目里的文件，不提交。

      报 completed，在总结里给出笔记的路径（含 .md）和三五句结论。
    env: { VAULT: "{{ run.home }}", MARK: "{{ today }}" }
    verify: wfe noted "$VAULT" --with="$MARK"
    retry: { max_attempts: 2, on_failure: pause }

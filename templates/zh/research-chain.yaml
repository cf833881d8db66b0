name: research-chain
description: 三路调研→归档
version: 1
inputs:
  - { name: topic, required: true, description: 要调研的问题 }
steps:
  - id: sources
    agent: yomi
    type: 斥候
    access: read
    allow: [WebSearch, WebFetch]
    prompt_template: |
      查一手资料：{{ topic }}

      找官方文档、规范、论文和发布说明，打开原文读，不要只看搜索摘要。关键结论找第二个独立来源印证。今天是 {{ today }}，留意资料的日期和适用版本。实际用法和替代方案另有人查。

      报 completed：先写结论，每条附链接和日期，再写来源之间的分歧和没查到的部分。上不了网就报 failed，不要拿记忆冒充资料。
    retry: { max_attempts: 2, on_failure: pause }

  - id: practice
    agent: kaze
    type: Explore
    access: read
    allow: [WebSearch, WebFetch]
    prompt_template: |
      查实际用法：{{ topic }}

      当前项目与此有关的话，先看它的代码和依赖。再读两三个真实的实现或案例，以及使用者报告的问题：怎么做的、代价多大、在哪里栽过跟头。官方资料和替代方案另有人查。不要把项目的私有内容放进搜索词或网址。

      报 completed：可行的做法、常见的坑、对当前项目意味着什么，每条附文件:行号或链接。没有找到实例就直说。
    retry: { max_attempts: 2, on_failure: pause }

  - id: alternatives
    agent: mirin
    type: Explore
    access: read
    allow: [WebSearch, WebFetch]
    dirs: ["{{ run.home }}"]
    prompt_template: |
      查替代方案：{{ topic }}

      先看项目文档和笔记库 {{ run.home }}（跳过 `{{ run.home }}/workflows/runs/`）里有没有做过相关的决定，再向外找。挑出两到四个真正可选的方案，把「维持现状」也算上，用同一组标准比较。不要把笔记或项目的私有内容放进搜索词或网址。

      报 completed：一张对比表、各方案在什么条件下胜出、反对主流做法最有力的理由，均附出处。不知道的格子写「未知」。
    retry: { max_attempts: 2, on_failure: pause }

  - id: archive
    agent: fumio
    type: 织者
    depends_on: [sources, practice, alternatives]
    access: edit
    writes: ["*.md"]
    dirs: ["{{ run.home }}"]
    prompt_template: |
      把三路调研归档成一篇笔记。主题：{{ topic }}

      写进笔记库 {{ run.home }}：已有同主题的笔记就更新它，否则放在调研笔记所在的位置；没有惯例就用 `{{ run.home }}/research/{{ today }}-<简短标题>.md`。
      标上日期 {{ today }}。按问题组织，不要把三份报告拼在一起：结论与把握程度、依据、方案对比、分歧与未知、来源。每个论断都带着它的出处，不添加报告里没有的事实或链接；哪一路没有结果，如实注明。
      不改项目里的文件，不提交。

      报 completed，在总结里给出笔记的路径（含 .md）和三五句结论。
    env: { VAULT: "{{ run.home }}", MARK: "{{ today }}" }
    verify: wfe noted "$VAULT" --with="$MARK"
    retry: { max_attempts: 2, on_failure: pause }

name: issue-chain
description: 读取 GitHub issue→fix-chain→审批→推送→拉取请求
version: 1
inputs:
  - { name: issue, required: true, description: issue 的编号或网址 }
  - { name: test, description: "修复后必须通过的命令，如 npm test" }
  - name: protect
    default: ":tests"
    description: 测试及其配置的路径模式（从仓库根目录算起），用逗号或空格分隔；:tests 代表常见的那些
  - name: my_commits
    default: "false"
    choices: ["true", "false"]
    description: 设为 true，则允许拉取请求一并公开你自己的、默认分支上还没有的提交
  - { name: title, description: 拉取请求的标题；不填则由智能体来写 }
  - { name: body, description: 拉取请求的正文；不填则由智能体来写 }
outputs:
  pull_request: "{{ steps.pull_request.result }}"
  issue: "{{ steps.issue.data.url }}"
  not_opened: '{{ steps.proposal.data.not_opened | default: "" }}'
steps:
  # 如果最后发不了拉取请求，这两步就会失败，并给出解决办法。
  - id: issue
    run: [wfe, github, issue, "{{ issue }}"]
    output_schema: { type: object }

  - id: base
    depends_on: [issue]
    run: [wfe, github, base, "{{ steps.issue.data.target }}", "{{ my_commits }}"]

  - id: fix
    depends_on: [base]
    workflow: fix-chain
    with:
      task: |-
        {{ steps.issue.data.url }} 报告的问题

        {{ steps.issue.data.quote }}

        不要推送，也不要在 GitHub 上写任何东西：公开什么由用户决定。
        提交信息会成为公开的拉取请求的标题和正文，所以要把整个修复讲清楚。
      test: "{{ test }}"
      protect: "{{ protect }}"

  # 返工之后，哪一条提交信息都不足以说明整个修复。
  - id: describe
    agent: tetsu
    type: 蚁工
    depends_on: [fix]
    when: loop > 0 and run.changed.size > 0
    access: read
    prompt_template: |
      为 {{ steps.issue.data.url }} 的拉取请求写标题和正文。

      这次修复经过了返工，将合成一个提交公开。请按它现在的样子完整说明：问题、根因和修法。来龙去脉见 `git log {{ run.base }}..HEAD` 里的提交信息。正文是公开的，不要写返工的过程，也不要提返工时去掉的内容。用户指定了措辞的，照用。

      写好就报 completed。你的 summary 就是一行标题，空一行，再写正文，不要夹带别的内容。语言和格式沿用项目的提交信息。关闭 issue 的那一行由引擎添加。

      本次运行的 diff：
      {{ run.diff }}
    retry: { max_attempts: 2, on_failure: pause }

  - id: proposal
    depends_on: [describe]
    run:
      - wfe
      - github
      - propose
      - "{{ steps.issue.data.target }}"
      - "--message={{ steps.describe.result | truncate: 21000 }}"
      - "--title={{ title }}"
      - "--body={{ body }}"
    output_schema: { type: object }
    finish_when: data.not_opened
    on_failure: pause

  - id: approve
    depends_on: [proposal]
    when: steps.proposal.data.push
    approval: |
      {{ steps.proposal.data.text }}
      查看以上全文：wfe show {{ run.id }} approve
      只改标题或正文：wfe resume {{ run.id }} --from proposal title="…" body="…"
      驳回会把工作连同你的意见退回重做。什么都不想公开的话：wfe cancel {{ run.id }}
    on_failure: { goto: fix, max_loops: 2, then: pause }

  # 跳过审批不等于批准。推送的是获得批准的那个提交，不管 HEAD 此时在哪里。
  - id: push
    depends_on: [approve]
    when: steps.approve.status == "completed"
    env: { GIT_TERMINAL_PROMPT: "0" }
    run:
      - git
      - push
      - --no-follow-tags
      - --recurse-submodules=check
      - --
      - "{{ steps.proposal.data.push.remote }}"
      - "{{ steps.proposal.data.push.refspec }}"
    on_failure: pause

  - id: pull_request
    depends_on: [push]
    when: steps.approve.status == "completed"
    run: [wfe, github, open, "{{ steps.proposal.data.pull_request }}"]
    on_failure: pause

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
      test: "{{ test }}"
      protect: "{{ protect }}"

  - id: proposal
    depends_on: [fix]
    run: [wfe, github, propose, "{{ steps.issue.data.target }}"]
    output_schema: { type: object }
    finish_when: data.not_opened
    on_failure: pause

  - id: approve
    depends_on: [proposal]
    when: steps.proposal.data.push
    approval: |
      {{ steps.proposal.data.text }}
      查看以上全文：wfe show {{ run.id }} approve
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

name: review-chain
description: 并行审查→修复→复审→提交
version: 1
inputs:
  - name: scope
    description: 要审查的路径、提交范围或功能；不填则是未提交的改动，没有就是最近一次提交
steps:
  - id: correctness
    agent: shin
    type: Auditor
    access: read
    prompt_template: |
      审查正确性。安全和设计另有人看。
      范围：{{ scope | default: "尚未提交的改动；没有的话，就是最近一次提交" }}

      先从测试、文档和调用方弄清代码应该做什么，再带着具体输入走一遍：边界与空值、错误路径、并发与顺序、资源释放、对现有调用方的破坏、永远不会失败的测试。说不出触发条件的，不算发现。

      每条发现写明：级别（必须修 / 建议）、文件:行号、触发条件与后果、最小的修法。重要的排前面；没有问题就直说，并列出查过什么。
      无论有没有发现都报 completed，发现会交给下一步去修。只有找不到要审查的内容时才报 failed。
    retry: { max_attempts: 2, on_failure: pause }

  - id: security
    agent: haku
    type: 药师
    access: read
    prompt_template: |
      审查安全性。正确性和设计另有人看。
      范围：{{ scope | default: "尚未提交的改动；没有的话，就是最近一次提交" }}

      找出不可信数据的入口，追到它被使用的地方：shell、SQL、路径、HTML、反序列化、对外请求。再看权限检查、代码和日志里的密钥、不安全的默认值、新增的依赖。报告之前先确认上游没有拦住它。只读代码，不做实际攻击；密钥只写位置，不写内容。

      每条发现写明：级别（必须修 / 建议）、文件:行号、触发条件与后果、最小的修法。重要的排前面；没有问题就直说，并列出查过什么。
      无论有没有发现都报 completed，发现会交给下一步去修。只有找不到要审查的内容时才报 failed。
    retry: { max_attempts: 2, on_failure: pause }

  - id: design
    agent: kaze
    type: Explore
    access: read
    prompt_template: |
      审查设计。正确性和安全另有人看。
      范围：{{ scope | default: "尚未提交的改动；没有的话，就是最近一次提交" }}

      先读项目约定和相邻的模块，再拿它们作标准：是否重写了已有的东西、越过了分层、留下了死代码或多余的抽象、命名与行为不符、接口容易用错。每条都要指出项目里可以参照的写法或具体的代价。只有违反项目明文约定的才算「必须修」。

      每条发现写明：级别（必须修 / 建议）、文件:行号、触发条件与后果、最小的修法。重要的排前面；没有问题就直说，并列出查过什么。
      无论有没有发现都报 completed，发现会交给下一步去修。只有找不到要审查的内容时才报 failed。
    retry: { max_attempts: 2, on_failure: pause }

  - id: fix
    agent: tetsu
    type: 蚁工
    depends_on: [correctness, security, design]
    access: full
    prompt_template: |
      处理三份审查的发现。
      范围：{{ scope | default: "尚未提交的改动；没有的话，就是最近一次提交" }}

      合并重复的发现，逐条对照代码核实：审查者也会看错。属实的「必须修」全部修掉，行为有变化的补上测试；「建议」只采纳改动小、没有风险的。最后运行项目的测试。
      不扩大范围，不放宽测试，不提交。这些文件里有用户尚未提交的改动（路径相对仓库根目录），只动发现所指的地方：{{ run.dirty }}

      报 completed，逐条写明结果：已修（在哪里）、不成立（证据）或未采纳（理由），并附测试结果。没有需要修的，就什么都不改，同样报 completed。有「必须修」的问题修不了，报 failed。
    retry: { max_attempts: 2, on_failure: pause }

  - id: recheck
    agent: shin
    type: Auditor
    depends_on: [fix]
    access: read
    prompt_template: |
      复审：下面每一条「必须修」，是否确实修好了，或被有理有据地否定了？修改本身有没有带来新的缺陷、放宽测试？以代码为准，不以修复者的说法为准。

      还有没解决的「必须修」或新的缺陷，报 rejected，一次列全，写明文件:行号和怎样才算通过。否则报 completed。不要重新做一遍审查，也不要因为「建议」没被采纳而驳回。

      正确性审查：
      {{ steps.correctness.result }}

      安全审查：
      {{ steps.security.result }}

      设计审查：
      {{ steps.design.result }}

      本次运行的全部改动（不含用户此前的改动；不在 git 仓库里时为空，请直接读文件）：
      {{ run.diff }}
    retry: { max_attempts: 2 }
    on_failure: { goto: fix, max_loops: 2, then: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    access: full
    depends_on: [recheck]
    prompt_template: |
      提交审查之后所做的修复。修复者的说明：
      {{ steps.fix.result }}

      本次运行改动的文件：{{ run.changed }}
      用户在运行之前就改过的文件：{{ run.dirty }}
      两份清单都是相对仓库根目录的路径，请在根目录下执行 git。

      1. 先看 `git status` 和第一份清单的 diff，再看 `git log -5`，提交信息沿用仓库的语言和格式。
      2. 只提交第一份清单里的文件，但要留下这几类：同时出现在第二份清单里的（里面有用户没提交的内容）以及离开它就不成立的改动；构建产物、缓存、密钥；与本次工作无关的。
      3. 先 `git add -- <路径…>`，再 `git commit -m <信息> -- <路径…>`。commit 也要带路径，否则用户已暂存的内容会被一起提交。
      4. 第一份清单里没有提交的文件，逐个写进报告的 `data.left`（如 `{"left": ["路径"]}`），并在总结里说明原因。

      不改文件，不推送，不跳过钩子；不用 `git add -A`、`commit -a`、`stash`、`clean`，不丢弃任何改动。
      提交成功就报 completed，写上哈希和标题。没有可提交的内容，或这里不是 git 仓库，如实说明，同样报 completed。git 或钩子拒绝提交时报 failed，附上它的输出。
    verify: [wfe, committed]
    retry: { max_attempts: 2, on_failure: pause }

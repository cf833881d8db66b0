name: fix-chain
description: 修复→审计→文档→提交
version: 1
inputs:
  - { name: task, required: true, description: 要修复的问题 }
  - { name: test, description: 修复后必须通过的命令，如 npm test }
  - name: protect
    default: ":tests"
    description: 测试及其配置的路径模式（从仓库根目录算起），用逗号或空格分隔；:tests 代表常见的那些
steps:
  - id: fix
    agent: tetsu
    type: 蚁工
    access: full
    prompt_template: |
      修复：{{ task }}

      1. 先读项目约定（CLAUDE.md、AGENTS.md、README）和相关代码，复现问题，找到根因。
      2. 用最小的改动消除根因，并检查别处有没有同样的错误。项目有测试的话，补一个修复前失败、修复后通过的用例。
      3. 运行测试：{{ test | default: "未指定命令，请用项目自己的测试" }}

      不要为了通过而删除、跳过或放宽测试。不做无关的重构，不提交；文档留给后面的步骤。
      这些文件里有用户尚未提交的改动（路径相对仓库根目录），必须原样保留：{{ run.dirty }}

      问题消除且测试通过才报 completed，写明根因、改了什么、跑了什么命令及其结果。问题本来就不存在，拿出证据，同样报 completed。测试与任务互相矛盾，或需要用户来做决定，报 question。修不好就报 failed，写明试过什么、卡在哪里。
    verify: [sh, -ec, "{{ test }}"]
    protect: '{{ protect | replace: ",", " " | replace: "，", " " | normalize_whitespace | split: " " }}'
    retry: { max_attempts: 3, on_failure: pause }

  - id: audit
    agent: shin
    type: Auditor
    depends_on: [fix]
    access: read
    prompt_template: |
      审计针对这个问题的修复：{{ task }}

      测试命令：{{ test | default: "无，因此引擎没有运行任何测试" }}
      fix 步骤的状态是 {{ steps.fix.status }}。测试是否通过，只以本任务书中引擎自己的检查结果为准，不以修复者的说法为准。

      对照下面的 diff，连同周围的代码和调用方一起读，判断：
      - 消除的是根因还是症状？任务的每一项要求都做到了吗？
      - 边界输入、错误路径和现有调用方是否依然正确？
      - 测试能否抓住这个问题？有没有测试被删除、跳过或放宽？
      - 有没有夹带无关改动、调试残留或密钥？

      有必须改的缺陷就报 rejected，一次列全，每条写明文件:行号、怎样出错、改成什么样才算通过。否则报 completed，写明核实了什么。风格偏好、原有的无关问题、还没更新的文档都不是驳回的理由。如果没有任何改动，就核实「无需修改」是否属实。

      用户也可能同时在改这些文件。可能出自用户之手的改动，提一句即可，不得要求撤销。
      本次运行的全部改动（不在 git 仓库里时为空，请直接读文件）：
      {{ run.diff }}
    retry: { max_attempts: 2 }
    on_failure: { goto: fix, max_loops: 2, then: pause }

  - id: docs
    agent: fumio
    type: 织者
    depends_on: [audit]
    access: edit
    # 按文件类型限定，因为 docs/ 里也可能有代码。"!*/" 使同名的目录不算匹配。
    writes:
      [
        "*.md",
        "*.mdx",
        "*.markdown",
        "*.rst",
        "*.adoc",
        "**/doc/**/*.txt",
        "**/docs/**/*.txt",
        "**/man/*.[1-9]",
        README,
        README.txt,
        CHANGELOG,
        CHANGELOG.txt,
        ChangeLog,
        CHANGES,
        CHANGES.txt,
        NEWS,
        NEWS.txt,
        HISTORY.txt,
        "!*requirements*.txt",
        "!**/requirements/*.txt",
        "!constraints*.txt",
        "!CMakeLists.txt",
        "!*/",
      ]
    prompt_template: |
      让文档跟上这次修复：{{ task }}

      改动的文件（路径相对仓库根目录）：{{ run.changed }}
      修复者的说明：
      {{ steps.fix.result }}

      搜索 README 和文档中描述相关行为的地方，改掉不再成立的内容。项目已有 changelog 的话，按它的格式加一条（今天是 {{ today }}），写用户能感知到的变化。
      不新建文档；不碰代码和测试（包括其中的注释），它们不会再被审计；若其中有措辞需要更新，写在 summary 里。保留用户在这些文件里的改动：{{ run.dirty }}

      报 completed，列出改过的文件；没有需要改的文档，说明查过哪里即可。
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    depends_on: [docs]
    access: edit
    writes: []
    prompt_template: |
      为这次修复写提交信息：{{ task }}

      修复者的说明：
      {{ steps.fix.result }}

      引擎会自己提交本次运行的改动，所以不要改文件，也不要提交。你的 summary 就是提交信息，不要夹带别的内容：一行标题，空一行，再写为什么这样改。语言和格式沿用 `git log -5`。

      本次运行改动的文件（路径相对仓库根目录）：{{ run.changed }}
      其中不该提交的，逐个写进报告的 `data.left`（如 `{"left": ["路径"]}`）：构建产物、缓存、密钥、与本次工作无关的文件，以及离开用户尚未提交的改动就不成立的文件。用户的那些改动，引擎自会排除在外，它们在这些文件里：{{ run.dirty }}

      写好就报 completed。没有改动，或这里不是 git 仓库，就在 summary 里如实说明：这时不会产生提交。

      本次运行的 diff：
      {{ run.diff }}
    verify: [wfe, commit, --recheck, fix]
    retry: { max_attempts: 2 }
    # pre-commit 钩子拒绝，或测试在待提交的文件上不通过时才退回。提交信息被拒则重写，仍不通过就暂停。
    on_failure: { goto: fix, max_loops: 2, then: pause }

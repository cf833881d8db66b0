name: feature-chain
description: 规划→审批→逐项实现→测试→审查→文档→提交
version: 1
inputs:
  - { name: task, required: true, description: 要实现的功能 }
  - { name: test, description: "功能完成后必须通过的命令，如 npm test" }
  - name: protect
    default: ":tests"
    description: 测试及其配置的路径模式（从仓库根目录算起），用逗号或空格分隔；:tests 代表常见的那些
outputs:
  needed: "{{ steps.plan.data.needed }}"
  plan: "{{ steps.plan.result }}"
  built: "{{ steps.build.result }}"
  changed: "{{ run.changed }}"
  commit: "{{ steps.commit.result }}"
steps:
  - id: plan
    agent: kaze
    type: Explore
    access: read
    prompt_template: |
      为这个功能做计划：{{ task }}

      1. 先读项目约定（CLAUDE.md、AGENTS.md、README）、会涉及的代码和它们的测试。
      2. 看看项目是不是已经完全做到了。是的话，指出在哪里（文件:行号）。
      3. 否则按实现的先后拆成编号的任务，越少越好，最多十项，小功能一项就够。每项写明改哪些文件、做什么、用什么测试来验证。文档和提交由后面的步骤负责，不用列入。

      你的 summary 就是计划：用户据此审批，实现者照此动手，而他们都没看过你查到的东西。所以先说做完之后用户能做什么，力求简短；任务之后，再列出你的假设、新增的依赖，以及哪些现有测试的预期必须改。
      这些文件里有用户尚未提交的改动，必须保留：{{ run.dirty }}

      写好就报 completed。只有确实无事可做时才把 `data.needed` 设为 false，运行会就此结束。需求有几种理解、会导致不同的计划时，报 question。
    output_schema: { type: object, required: [needed], properties: { needed: { type: boolean } } }
    finish_when: not data.needed
    retry: { max_attempts: 2, on_failure: pause }

  - id: approve
    depends_on: [plan]
    approval: |
      按这个计划实现吗？

      {{ steps.plan.result }}

      想改计划，请驳回并写明怎么改。查看完整计划：wfe show {{ run.id }} plan
    finish_when: steps.plan.data.needed == false
    on_failure: { goto: plan, max_loops: 3, then: pause }

  - id: build
    agent: tetsu
    type: 蚁工
    depends_on: [approve]
    access: full
    prompt_template: |
      实现这个功能：{{ task }}

      用户批准的计划见下文。每轮只做一项任务，现在是第 {{ round }} 轮。工作若是被退回的，就把退回意见全部处理掉；否则先看文件确认进度，再做第一项还没完成的任务，只做这一项。

      遵守项目约定，新增的行为要配上测试，并运行与本项任务有关的测试。整套测试到最后一项做完时通过即可：{{ test | default: "未指定命令，请用项目自己的测试" }}

      不要为了通过而删除、跳过或放宽测试。现有测试还会按运行开始时的样子再跑一遍，所以计划没说要改的预期不要改。不做计划之外的事，不提交；文档留给后面的步骤。
      这些文件里有用户尚未提交的改动（路径相对仓库根目录），必须原样保留：{{ run.dirty }}

      做完本项就报 completed；全部任务都完成了，才把 `data.done` 设为 true。传下去的只有你最新的 summary，所以要写全：至今完成了哪些任务、跑了什么命令及其结果、还剩什么。发现计划行不通，或测试与计划矛盾，报 question；卡住了就报 failed，写明试过什么。
    output_schema: { type: object, required: [done], properties: { done: { type: boolean } } }
    until: data.done
    max_rounds: 12
    retry: { max_attempts: 2, on_failure: pause }

  # 功能做到一半时测试未必能通过，所以引擎在这里跑测试，而不是在 build 的每一轮。
  - id: test
    agent: tetsu
    type: 蚁工
    depends_on: [build]
    when: test != ""
    access: full
    prompt_template: |
      这个功能的各项任务都已做完：{{ task }}

      运行测试：{{ test }}
      通过了就什么都不要改。没通过就找到根因，用最小的改动解决。不要为了通过而删除、跳过或放宽测试，不提交。
      这些文件里有用户尚未提交的改动（路径相对仓库根目录），必须原样保留：{{ run.dirty }}

      测试通过才报 completed，写明结果，以及改了什么（如果有）。测试与功能互相矛盾，报 question；无法让它通过，报 failed，写明卡在哪里。
    verify: [sh, -ec, "{{ test }}"]
    protect: '{{ protect | replace: ",", " " | replace: "，", " " | normalize_whitespace | split: " " }}'
    retry: { max_attempts: 3, on_failure: pause }

  - id: review
    agent: shin
    type: Auditor
    depends_on: [build, test]
    access: read
    prompt_template: |
      审查这个功能：{{ task }}

      用户批准的计划：
      {{ steps.plan.result }}

      测试命令：{{ test | default: "无，因此引擎没有运行任何测试" }}
      test 步骤的状态是 {{ steps.test.status }}。测试是否通过，只以本任务书中引擎自己的检查结果为准，不以实现者的说法为准。

      对照下面的 diff，连同周围的代码和调用方一起读，判断：
      - 计划里的每项任务都做了吗？用户真的用得上这个功能吗？有没有只搭了空架子的地方？
      - 边界输入、错误路径和现有调用方是否正确？不可信的输入处理得安全吗？
      - 去掉这个功能，新增的测试会失败吗？有没有测试被删除、跳过或放宽？
      - 有没有夹带计划之外的改动、调试残留或密钥？

      有必须改的缺陷就报 rejected，一次列全，每条写明文件:行号、怎样出错、改成什么样才算通过。否则报 completed，写明核实了什么。风格偏好、计划里已经定下的取舍、原有的无关问题、还没更新的文档都不是驳回的理由。

      用户也可能同时在改这些文件。可能出自用户之手的改动，提一句即可，不得要求撤销。
      本次运行的全部改动（不在 git 仓库里时为空，请直接读文件）：
      {{ run.diff }}
    retry: { max_attempts: 2 }
    on_failure: { goto: build, max_loops: 2, then: pause }

  - id: docs
    agent: fumio
    type: 织者
    depends_on: [review]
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
      为这个功能补上文档：{{ task }}

      改动的文件（路径相对仓库根目录）：{{ run.changed }}
      实现者的说明：
      {{ steps.build.result }}

      在 README 或文档里介绍同类功能的地方写上用法，并改掉不再成立的内容；名称和示例都要对照代码核实。项目已有 changelog 的话，按它的格式加一条（今天是 {{ today }}）。只有同等规模的功能都单独成页时，才新建文档。
      不碰代码和测试（包括其中的注释），它们不会再被审查；若其中有措辞需要更新，写在 summary 里。保留用户在这些文件里的改动：{{ run.dirty }}

      报 completed，列出改过的文件；没有需要改的文档，说明查过哪里即可。
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    depends_on: [docs]
    access: edit
    writes: []
    prompt_template: |
      为这个功能写提交信息：{{ task }}

      实现者的说明：
      {{ steps.build.result }}

      引擎会自己提交本次运行的改动，所以不要改文件，也不要提交。你的 summary 就是提交信息，不要夹带别的内容：一行标题，空一行，再写为什么这样改。语言和格式沿用 `git log -5`。

      本次运行改动的文件（路径相对仓库根目录）：{{ run.changed }}
      其中不该提交的，逐个写进报告的 `data.left`（如 `{"left": ["路径"]}`）：构建产物、缓存、密钥、与本次工作无关的文件，以及离开用户尚未提交的改动就不成立的文件。用户的那些改动，引擎自会排除在外，它们在这些文件里：{{ run.dirty }}

      写好就报 completed。没有改动，或这里不是 git 仓库，就在 summary 里如实说明：这时不会产生提交。

      本次运行的 diff：
      {{ run.diff }}
    verify: [wfe, commit, --recheck, test]
    retry: { max_attempts: 2 }
    # pre-commit 钩子拒绝，或测试在待提交的文件上不通过时才退回。提交信息被拒则重写，仍不通过就暂停。
    on_failure: { goto: build, max_loops: 2, then: pause }

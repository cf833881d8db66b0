name: define-chain
description: 角色定义→文档→提交
version: 1
cwd: "{{ run.home }}"
inputs:
  - { name: agent, required: true, description: 角色的名字，用作文件夹名 }
  - { name: type, required: true, description: 角色的类型，用作上一级文件夹名 }
  - { name: purpose, required: true, description: 这个角色负责什么 }
steps:
  - id: define
    agent: norna
    type: 母体
    access: edit
    writes: [WhoAmI.md]
    prompt_template: |
      定义角色「{{ agent }}」，类型「{{ type }}」。职责：{{ purpose }}

      写入 `{{ run.cwd }}/agents/{{ type }}/{{ agent }}/WhoAmI.md`。名字和类型都必须是单层文件夹名；含有斜杠或以点开头时，什么都不要写，报 failed。

      先读 `{{ run.cwd }}/agents/` 下已有的角色，沿用它们的体例，并划清与相近角色的分工。文件已存在就在原文上修订，保留仍然成立的规则。
      写清五件事：它是谁、负责什么、用什么工具、拒绝做什么、怎样才算做完。全文会原样放进它的每一份任务书，所以控制在一页以内，每句话都要能改变它的做法。
      只写这一个文件。

      报 completed，给出路径、一句话的职责，以及与其他角色的重叠之处。
    env: { AGENT: "{{ agent }}", TYPE: "{{ type }}" }
    verify: |
      for name in "$TYPE" "$AGENT"; do
        case $name in "" | .* | */*)
          printf '「%s」不能用作文件夹名。请换一个不含斜杠、不以点开头的名字重新运行。\n' "$name"
          exit 1 ;;
        esac
      done
      file="agents/$TYPE/$AGENT/WhoAmI.md"
      test -s "$file" || { printf '%s 不存在或是空的。\n' "$file"; exit 1; }
    retry: { max_attempts: 2, on_failure: pause }

  - id: docs
    agent: fumio
    type: 织者
    depends_on: [define]
    access: edit
    prompt_template: |
      把角色「{{ agent }}」登记进角色名册。先读 `{{ run.cwd }}/agents/{{ type }}/{{ agent }}/WhoAmI.md`。

      找到笔记库 {{ run.cwd }} 里列出各角色的那篇笔记，按它的格式新增或更新一行：名字、类型、什么时候该找它、指向定义的链接。各角色的文件都叫 WhoAmI.md，所以链接要带它在笔记库里的完整路径。没有名册就新建 `{{ run.cwd }}/agents/README.md`。
      不改任何角色的定义，不动其他条目。

      报 completed，给出名册的路径，条目本来就正确时也一样。
    verify: [wfe, noted, --optional]
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    depends_on: [docs]
    access: edit
    writes: []
    prompt_template: |
      为角色 {{ type }}/{{ agent }} 的定义和名册条目写提交信息。

      引擎会自己提交本次运行改动的文件，所以不要改文件，也不要提交。你的 summary 就是提交信息，不要夹带别的内容：一行标题；还有话要说，就空一行再写几句正文。语言和格式沿用 `git -C "{{ run.cwd }}" log -5`。

      本次运行改动的文件（路径相对笔记库所在仓库的根目录）：{{ run.changed }}
      其中不该提交的，逐个写进报告的 `data.left`（如 `{"left": ["路径"]}`）：缓存、密钥，以及与本次工作无关的文件。

      写好就报 completed。没有改动，或这里不是 git 仓库，就在 summary 里如实说明：这时不会产生提交。
    verify: [wfe, commit, --whole]
    retry: { max_attempts: 2 }
    # 只有 pre-commit 钩子拒绝时才退回。提交信息被拒则重写，仍不通过就暂停。
    on_failure: { goto: docs, max_loops: 2, then: pause }

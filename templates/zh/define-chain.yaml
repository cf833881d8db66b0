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
    access: full
    depends_on: [docs]
    prompt_template: |
      提交角色 {{ type }}/{{ agent }} 的定义和名册条目。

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

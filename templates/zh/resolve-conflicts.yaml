name: resolve-conflicts
description: 解决冲突→检查标记→审计；由 wfe merge --resolve 启动
version: 1
inputs:
  - { name: files, required: true, description: 有冲突的文件，每行一个 }
  - { name: ours, default: HEAD, description: 接收合并的提交 }
  - { name: theirs, default: MERGE_HEAD, description: 被合并的提交 }
  - { name: conflicts, description: git 对这些冲突的说明 }
  - { name: writes, default: "{{ files }}", description: 允许改动的文件模式，每行一个 }
  - { name: merging, description: 被合并分支所属的运行 }
  - { name: task, description: 那次运行的任务 }
  - { name: test, description: 合并后必须通过的命令 }
  - { name: protect, default: ":tests", description: 测试及其配置文件的模式 }
steps:
  - id: resolve
    agent: tetsu
    type: 蚁工
    access: full
    prompt_template: |
      解决一次 git 合并在这些文件中的冲突（路径相对仓库根目录）：
      {{ files }}

      {{ conflicts }}

      工作区里是把 {{ theirs }}（并入的成果）合并到 {{ ours }}（当前分支）的结果。
      并入的成果要完成的任务：{{ task | default: "见它的提交记录" }}

      1. 先弄清双方各自的意图：git log -p --left-right {{ ours }}...{{ theirs }} -- <文件>
      2. 修改每个文件，使双方的意图都得以实现，并删去所有冲突标记。变更日志、列表和测试文件里，双方的条目都要保留。没有标记的文件是二进制文件，或被某一方删除、移动了：请决定保留哪个版本。
      3. 运行测试：{{ test | default: "未指定命令，请用项目自己的测试" }}

      不要改动其他文件，不要删除、跳过或放宽测试。不要提交、合并或切换分支。

      解决后报 completed，写明双方各保留了什么及其理由。双方互相矛盾就报 question。不改其他文件测试就无法通过，报 failed 并指出是哪个文件。
    writes: ["{{ writes }}"]
    verify: [sh, -ec, "{{ test }}"]
    protect: '{{ protect | replace: ",", " " | replace: "，", " " | normalize_whitespace | split: " " }}'
    retry: { max_attempts: 3, on_failure: pause }

  # 某一方原本就有的行（例如讲解合并的文档）不算冲突标记。
  - id: markers
    depends_on: [resolve]
    env:
      ROOT: "{{ run.root }}"
      FILES: "{{ files }}"
      OURS: "{{ ours }}"
      THEIRS: "{{ theirs }}"
      KNOWN: "{{ run.dir }}/known-lines"
    run: |
      cd "$ROOT"
      marker='^([<>|]{7,}|={7})([[:space:]]|$)'
      found=$(printf '%s\n' "$FILES" | while IFS= read -r file; do
        [ -f "$file" ] || continue
        for side in "$OURS" "$THEIRS"; do git show "$side:$file" 2>/dev/null || true; echo; done |
          { grep -aE "$marker" || echo none; } >"$KNOWN"
        grep -aE "$marker" "./$file" | grep -avxFf "$KNOWN" |
          while IFS= read -r line; do printf '%s: %s\n' "$file" "$line"; done
      done)
      [ -z "$found" ] || { printf '仍有冲突标记：\n%s\n' "$found"; exit 1; }
    writes: []
    retry: { max_attempts: 1 }
    on_failure: { goto: resolve, max_loops: 2, then: pause }

  - id: audit
    agent: shin
    type: Auditor
    depends_on: [markers]
    access: read
    prompt_template: |
      审计一次 git 合并在这些文件中的冲突是如何解决的（路径相对仓库根目录）：
      {{ files }}

      双方各自的改动：git log -p --left-right {{ ours }}...{{ theirs }} -- <文件>
      测试命令：{{ test | default: "无，因此引擎没有运行任何测试" }}
      测试是否通过，只以本任务书中引擎自己的检查结果为准，不以解决冲突者的说法为准。

      判断：
      - 结果是否仍然实现了双方的意图？有没有丢掉任何一方的代码、条目或测试？
      - 有没有夹带双方都没有、合并也不需要的内容？

      有必须改的缺陷就报 rejected，一次列全，每条写明文件:行号。否则报 completed，写明核实了什么。某一方在合并前就有的问题不是驳回的理由。

      解决方案（相对于带冲突标记的文件的 diff）：
      {{ run.diff }}
    retry: { max_attempts: 2 }
    on_failure: { goto: resolve, max_loops: 2, then: pause }

name: thesis-chain
description: 编辑→编译→审计→导出→提交
version: 1
inputs:
  - { name: task, required: true, description: 论文要做的修改 }
  - { name: main, default: main.tex, description: LaTeX 主文件 }
steps:
  - id: edit
    agent: tetsu
    type: 蚁工
    access: edit
    prompt_template: |
      修改论文：{{ task }}

      先读主文件 `{{ main }}` 的导言区和要改的章节，沿用作者的术语、符号、宏和引用方式。只改任务涉及的地方，不重排段落的换行，不动学校或期刊的模板文件。
      绝不编造数据、结果或文献：`\cite` 的键必须在参考文献库里；缺材料就留 `% TODO` 并在总结里说明。
      不要编译，不要提交。下一步会编译，报错会交回给你；从第一条错误改起，不要靠删内容来消除报错。
      这些文件里有用户尚未提交的改动（路径相对仓库根目录），必须保留：{{ run.dirty }}

      报 completed，写明改了哪些文件的哪些地方。缺少必需的材料，或编译失败是因为没装程序、宏包或字体，报 question，写明需要用户提供什么。
    env: { MAIN: "{{ main }}" }
    verify: |
      test -f "$MAIN" || { printf '主文件 %s 不存在。可用 main=路径 指定。\n' "$MAIN"; exit 1; }
    retry: { max_attempts: 2, on_failure: pause }

  - id: compile
    agent: sora
    type: Operator
    depends_on: [edit]
    access: edit
    allow: ["latexmk *"]
    prompt_template: |
      编译 `{{ main }}`。不改源文件，不在项目里留下任何编译产物。

      1. 根据 latexmkrc、`% !TeX program` 和导言区确定编译器。默认是 xelatex，中文文档通常用它；需要 pdflatex 或 lualatex 时，把这个词写进文件 `{{ run.dir }}/compiler`。
      2. 在主文件所在的文件夹里运行（按需换掉 `-xelatex`）：
         `latexmk -xelatex -interaction=nonstopmode -outdir="{{ run.dir }}/build" <主文件>`

      源文件有错就报 rejected，指出是哪个文件，并照抄报错的那几行（从 `!` 到 `l.<行号>`），不要贴整份日志。
      编译通过就报 completed，写明页数，以及日志里未定义的引用、缺失的字符和严重的溢出。
      latexmk 或编译器没有安装、或你无法运行它时，如实说明，也报 completed：引擎随后会自己编译一遍，缺程序时会暂停，而不是让编辑白白返工。
    env: { MAIN: "{{ main }}", SCRATCH: "{{ run.dir }}" }
    # 引擎在项目之外从头编译一遍。退出码 127 会暂停运行，其他失败则带着报错回到 edit。
    verify: |
      case $(cat "$SCRATCH/compiler" 2>/dev/null) in
        *pdflatex*) compiler=pdflatex ;;
        *lualatex*) compiler=lualatex ;;
        *) compiler=xelatex ;;
      esac
      for program in latexmk "$compiler"; do
        command -v "$program" >/dev/null || { echo "找不到 ${program}。请安装 TeX Live 或 MacTeX，然后继续运行。"; exit 127; }
      done
      folder=$(dirname -- "$MAIN") name=$(basename -- "$MAIN" .tex) build=${SCRATCH:?}/build
      rm -rf "$build"
      mkdir -p "$build"
      CDPATH= cd -- "$folder"
      # \include 要在同名的子文件夹里写 .aux 文件。
      find -L . -name '.?*' -prune -o -name '*.tex' -print 2>/dev/null |
        while IFS= read -r source; do mkdir -p "$build/${source%/*}"; done
      max_print_line=1000 latexmk "-$compiler" -interaction=nonstopmode -file-line-error \
        -outdir="$build" -auxdir="$build" "./$name.tex" </dev/null >"$build/latexmk.txt" 2>&1 &&
        test -s "$build/$name.pdf" && exit 0
      printf '%s 编译失败（%s）。完整日志在 %s\n' "$MAIN" "$compiler" "$build"
      errors=$(grep -a -h -A 4 -E '^(! |[^:]+\.[a-z]+:[0-9]+: )' "$build/$name.log" 2>/dev/null) ||
        errors=$(grep -a -h -B 1 -A 2 -E "^I (couldn't|found no)|---line |ERROR - " "$build/$name.blg" 2>/dev/null) ||
        errors=$(grep -a -m 1 -A 1 'not found in search path' "$build/latexmk.txt") ||
        errors=$(tail -n 20 "$build/latexmk.txt")
      printf '%s\n' "$errors" | grep -a '[^ ]' | head -n 40
      exit 1
    on_failure: { goto: edit, max_loops: 3, then: pause }

  - id: audit
    agent: shin
    type: Auditor
    depends_on: [compile]
    access: read
    prompt_template: |
      审计论文的这次修改：{{ task }}

      compile 步骤的状态是 {{ steps.compile.status }}。只有 completed 才表示引擎已编译通过，此时 PDF 和日志在 `{{ run.dir }}/build`。连同上下文读下面的 diff，判断：
      - 任务是否全部完成？有没有为了通过编译而删掉内容，或改了不该改的地方？
      - 新增的论断、数字和引文，在论文或参考文献库里有没有依据？
      - 术语、符号、编号是否与全文一致？
      - 这次修改是否在日志里引入了 `undefined` 的引用或 `Missing character`（PDF 里会悄悄缺字）？

      有必须改的问题就报 rejected，一次列全，写明文件:行号和怎样才算通过。否则报 completed，写明核实了什么、还留着哪些 TODO。文风偏好和原有的问题不是驳回的理由。

      编辑的说明：
      {{ steps.edit.result }}

      用户也可能同时在改这些文件。可能出自用户之手的改动，提一句即可，不得要求撤销。
      本次运行的全部改动（不在 git 仓库里时为空，请直接读文件）：
      {{ run.diff }}
    retry: { max_attempts: 2 }
    on_failure: { goto: edit, max_loops: 2, then: pause }

  - id: export
    agent: sora
    type: Operator
    depends_on: [audit]
    access: edit
    writes: ["*.pdf"]
    allow: ["cp *"]
    prompt_template: |
      导出引擎编译好的 PDF：把 `{{ run.dir }}/build` 里与主文件同名的 PDF 用 `cp` 复制到 `{{ main }}` 旁边，文件名不变，覆盖旧版。

      不要重新编译，不复制其他文件，不改源文件。
      报 completed，给出 PDF 的路径。找不到编译好的 PDF 就报 failed，并说明需要从 compile 重做。
    env: { MAIN: "{{ main }}", SCRATCH: "{{ run.dir }}" }
    verify: |
      pdf=${MAIN%.tex}.pdf
      built=$SCRATCH/build/${pdf##*/}
      cmp -s -- "$built" "$pdf" || { printf '%s 不存在，或与引擎编译出的 %s 不同。\n' "$pdf" "$built"; exit 1; }
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    depends_on: [export]
    access: edit
    writes: []
    prompt_template: |
      为论文的这次修改写提交信息：{{ task }}

      导出的 PDF 是成果，应当一起提交；.aux、.log 之类才是构建产物。

      引擎会自己提交本次运行的改动，所以不要改文件，也不要提交。你的 summary 就是提交信息，不要夹带别的内容：一行标题，空一行，再写为什么这样改。语言和格式沿用 `git log -5`。

      本次运行改动的文件（路径相对仓库根目录）：{{ run.changed }}
      其中不该提交的，逐个写进报告的 `data.left`（如 `{"left": ["路径"]}`）：构建产物、缓存、密钥、与本次工作无关的文件，以及离开用户尚未提交的改动就不成立的文件。用户的那些改动，引擎自会排除在外，它们在这些文件里：{{ run.dirty }}

      写好就报 completed。没有改动，或这里不是 git 仓库，就在 summary 里如实说明：这时不会产生提交。

      本次运行的 diff：
      {{ run.diff }}
    verify: [wfe, commit]
    retry: { max_attempts: 2 }
    # 只有 pre-commit 钩子拒绝时才退回。提交信息被拒则重写，仍不通过就暂停。
    on_failure: { goto: edit, max_loops: 2, then: pause }

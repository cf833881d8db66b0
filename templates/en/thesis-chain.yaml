name: thesis-chain
description: Edit → compile → audit → export → commit
version: 1
inputs:
  - { name: task, required: true, description: What to change in the thesis }
  - { name: main, default: main.tex, description: The main LaTeX file }
steps:
  - id: edit
    agent: tetsu
    type: 蚁工
    access: edit
    prompt_template: |
      Edit the thesis: {{ task }}

      First read the preamble of `{{ main }}` and the chapters concerned. Keep to the author's terms, notation, macros
      and way of citing. Change only what the task needs, do not rewrap paragraphs, and leave the institution's class
      and style files alone.
      Never invent data, results or references: every `\cite` key must be in the bibliography. Where material is
      missing, leave a `% TODO` and mention it in the summary.
      Do not compile or commit. The next step compiles, and its errors come back to you: start with the first, and
      never cure one by dropping content.
      Keep the user's uncommitted changes in these files (paths from the repository's root): {{ run.dirty }}

      Answer completed with what you changed, and where. If essential material is missing, or the build fails for
      want of a program, package or font, answer question, and ask for what the user must supply.
    env: { MAIN: "{{ main }}" }
    verify: |
      test -f "$MAIN" || { printf 'The main file %s does not exist. Name it with main=PATH.\n' "$MAIN"; exit 1; }
    retry: { max_attempts: 2, on_failure: pause }

  - id: compile
    agent: sora
    type: Operator
    depends_on: [edit]
    access: edit
    allow: ["latexmk *"]
    prompt_template: |
      Compile `{{ main }}`. Change no source, and leave no build files in the project.

      1. Choose the compiler from latexmkrc, a `% !TeX program` line and the preamble. The default is xelatex, which
         suits Chinese too. If it must be pdflatex or lualatex, write that word to the file `{{ run.dir }}/compiler`.
      2. In the main file's folder, run this, with your compiler in place of `-xelatex`:
         `latexmk -xelatex -interaction=nonstopmode -outdir="{{ run.dir }}/build" <main file>`

      If the sources have errors, answer rejected. Name the file and copy each error's own lines, from `!` to
      `l.<line>`, not the whole log.
      If it builds, answer completed with the number of pages and the log's undefined references, missing characters
      and badly overfull boxes.
      If latexmk or the compiler is not installed, or you cannot run it, say so and answer completed as well. The
      engine then compiles for itself, and pauses for a missing program rather than send the editor back in vain.
    env: { MAIN: "{{ main }}", SCRATCH: "{{ run.dir }}" }
    # The engine builds afresh, outside the project. Exit 127 pauses the run; any other failure goes back to edit.
    verify: |
      case $(cat "$SCRATCH/compiler" 2>/dev/null) in
        *pdflatex*) compiler=pdflatex ;;
        *lualatex*) compiler=lualatex ;;
        *) compiler=xelatex ;;
      esac
      for program in latexmk "$compiler"; do
        command -v "$program" >/dev/null || { echo "$program was not found. Install TeX Live or MacTeX, then resume."; exit 127; }
      done
      folder=$(dirname -- "$MAIN") name=$(basename -- "$MAIN" .tex) build=${SCRATCH:?}/build
      rm -rf "$build"
      mkdir -p "$build"
      CDPATH= cd -- "$folder"
      # \include writes its .aux file to a subfolder of the same name.
      find -L . -name '.?*' -prune -o -name '*.tex' -print 2>/dev/null |
        while IFS= read -r source; do mkdir -p "$build/${source%/*}"; done
      max_print_line=1000 latexmk "-$compiler" -interaction=nonstopmode -file-line-error \
        -outdir="$build" -auxdir="$build" "./$name.tex" </dev/null >"$build/latexmk.txt" 2>&1 &&
        test -s "$build/$name.pdf" && exit 0
      printf '%s does not compile with %s. The whole log is in %s\n' "$MAIN" "$compiler" "$build"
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
      Audit this change to the thesis: {{ task }}

      The step compile is {{ steps.compile.status }}. Only if it is completed has the engine built the thesis; the PDF
      and the log are then in `{{ run.dir }}/build`. Read the diff below in its context, and decide:
      - Is the whole task done? Was anything dropped to make it compile, or changed without need?
      - Does each new claim, figure and citation have a basis in the thesis or its bibliography?
      - Do terms, notation and numbering agree with the rest?
      - Did the change bring an `undefined` reference or a `Missing character` (a silent gap in the PDF) into the log?

      Answer rejected if something must be mended. List it all at once, with file:line and what would pass. Otherwise
      answer completed, with what you checked and any TODO that remains. Taste and older faults are no grounds to
      reject.

      The editor's account:
      {{ steps.edit.result }}

      The user may be at work in these files too. Never ask to undo a change that may be theirs: only mention it.
      All that this run changed (empty outside git: read the files instead):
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
      Export the PDF that the engine built. It is in `{{ run.dir }}/build`, named after the main file. Copy it with
      `cp` to lie beside `{{ main }}`, under the same name, replacing an older one.

      Do not compile again, copy any other file or change a source.
      Answer completed with the PDF's path. If the built PDF is gone, answer failed and say that the run must be
      redone from compile.
    env: { MAIN: "{{ main }}", SCRATCH: "{{ run.dir }}" }
    verify: |
      pdf=${MAIN%.tex}.pdf
      built=$SCRATCH/build/${pdf##*/}
      cmp -s -- "$built" "$pdf" || { printf '%s is missing, or is not the PDF that the engine built, %s.\n' "$pdf" "$built"; exit 1; }
    retry: { max_attempts: 2, on_failure: pause }

  - id: commit
    agent: tetsu
    type: 蚁工
    depends_on: [export]
    access: edit
    writes: []
    prompt_template: |
      Word the commit message of this change to the thesis: {{ task }}

      The exported PDF is a result, and belongs in the commit. Files such as .aux and .log are build output.

      The engine commits this run's work by itself, so change no file and do not commit. Your summary is the commit
      message and nothing else: a subject line and, after a blank line, why the change was made. Follow the language
      and style of `git log -5`.

      Files that this run changed (paths from the repository's root): {{ run.changed }}
      Name in the report's `data.left`, as in `{"left": ["path"]}`, any of them that must stay out of the commit: build
      output, caches, secrets, files unrelated to this work, and files that make no sense without the user's
      uncommitted edits. The engine keeps those edits out by itself. They are in: {{ run.dirty }}

      Answer completed. If nothing changed, or outside a git repository, let the summary say so: no commit is made.

      The diff of this run's work:
      {{ run.diff }}
    verify: [wfe, commit]
    retry: { max_attempts: 2 }
    # Only a pre-commit hook's refusal goes back. A refused message is worded again, and then the run pauses.
    on_failure: { goto: edit, max_loops: 2, then: pause }

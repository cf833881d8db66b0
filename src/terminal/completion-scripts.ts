// Each script hands the line so far to `wfe complete`, which answers with lines of `word<tab>description`.
// If it prints nothing, the shell completes file names. No word is ever expanded: ids and choices are users' text.

const BASH = `_wfe() {
  local word rest
  COMPREPLY=()
  while IFS=$'\\t' read -r word rest; do
    printf -v word %q "$word"
    [[ $word != *= ]] || compopt -o nospace 2>/dev/null
    COMPREPLY+=("$word")
  done < <(wfe complete "\${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
}
complete -o default -F _wfe wfe`;

const ZSH = `#compdef wfe
_wfe() {
  local word about
  local -a whole unfinished
  while IFS=$'\\t' read -r word about; do
    if [[ $word == *= ]]; then
      unfinished+=("\${word//:/\\\\:}\${about:+:$about}")
    else
      whole+=("\${word//:/\\\\:}\${about:+:$about}")
    fi
  done < <(wfe complete "\${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)
  (( $#whole + $#unfinished )) || { compset -P '*='; _files; return }
  _describe wfe whole -- unfinished -S ''
}
if [[ $funcstack[1] == _wfe ]]; then _wfe "$@"; else compdef _wfe wfe; fi`;

const FISH = `function __wfe_complete
    wfe complete (commandline -cp | string collect) 2>/dev/null | string match -r '.+'
    and return
    set -l word (commandline -ct)
    set -l name (string match -r -- '^[^=]*=' "$word"; or echo)
    string join \\n -- $name(__fish_complete_path (string replace -r -- '^[^=]*=' '' "$word"))
end
complete -c wfe -f -k -a '(__wfe_complete)'`;

export const COMPLETION_SCRIPTS = { bash: BASH, zsh: ZSH, fish: FISH };

/*
 * Each script hands the words up to the cursor to `tenantry __complete`, so it never goes stale. The answer's first
 * line is `files`, `directories` or `words`, and each further line a word, a tab and its description. Unit ids are a
 * repository's text, so no script may evaluate the answer.
 */

const bash = String.raw`_tenantry() {
  local current=$2 mode line quoted
  COMPREPLY=()
  {
    read -r mode
    while IFS= read -r line; do
      printf -v quoted %q "@{line%%$'\t'*}"
      if [[ $quoted == "$current"* ]]; then COMPREPLY+=("$quoted"); fi
    done
  } < <(tenantry __complete -- "@{COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  if [[ $mode == files || $mode == directories ]]; then
    compopt -o filenames 2>/dev/null
    while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen "-@{mode:0:1}" -- "$current")
  fi
  return 0
}
complete -F _tenantry tenantry
`;

const zsh = String.raw`#compdef tenantry
_tenantry() {
  local -a lines
  lines=("@{(@f)$(tenantry __complete -- "@{(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  compset -P '--[^=]#='
  case $lines[1] in
    files) _files ;;
    directories) _files -/ ;;
    words)
      lines=("@{(@)lines[2,-1]//\\/\\\\}")
      lines=("@{(@)lines//:/\\:}")
      lines=("@{(@)lines/$'\t'/:}")
      lines=("@{(@)lines%:}")
      _describe tenantry lines
      ;;
  esac
}
if [[ $funcstack[1] == _tenantry ]]; then _tenantry "$@"; else compdef _tenantry tenantry; fi
`;

const fish = String.raw`function __tenantry_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l rest (string replace -r -- '^--[^=]*=' '' "$current")
    set -l lines (tenantry __complete -- $words[2..-1] "$current" 2>/dev/null)
    switch "$lines[1]"
        case files
            set lines (__fish_complete_path "$rest")
        case directories
            set lines (__fish_complete_directories "$rest")
        case '*'
            set lines $lines[2..-1]
    end
    string join \n -- "$flag"$lines
end
complete -c tenantry -f -a '(__tenantry_complete)'
`;

/** A template cannot hold the shells' `${`, so it is written as `@{` above. */
const withDollars = (script: string): string => script.replaceAll('@{', '${');

export const SCRIPTS = { bash: withDollars(bash), zsh: withDollars(zsh), fish };

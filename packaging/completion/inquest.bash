# shellcheck shell=bash
# The program answers from its own parser, so nothing here names an option.
_inquest() {
  local cur=${COMP_WORDS[COMP_CWORD]} typed=() places=() answer index joined=
  # Bash splits --name=value into three words.
  for ((index = 1; index <= COMP_CWORD; index++)); do
    if ((index > 1)) && [[ ${COMP_WORDS[index]} == = || $joined ]]; then
      typed[-1]+=${COMP_WORDS[index]}
    else
      typed+=("${COMP_WORDS[index]}")
      places+=("$index")
    fi
    [[ ${COMP_WORDS[index]} == = ]] && joined=yes || joined=
  done
  mapfile -t answer < <(printf '%s\n' "${typed[@]}" | "${1/#\~/$HOME}" complete 2>/dev/null)
  COMPREPLY=()
  case ${answer[0]-} in
    words)
      COMPREPLY=("${answer[@]:1}")
      COMPREPLY=("${COMPREPLY[@]#*=}")
      return
      ;;
    command*)
      index=${places[${answer[0]#command } - 1]}
      if declare -F _command_offset >/dev/null; then
        _command_offset "$index"
        return
      fi
      ((index < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$cur")
      ;;
  esac
  compopt -o default 2>/dev/null
}
complete -F _inquest inquest

# Completion of irscope for bash.
_irscope() {
  # Bash makes three words of --flag=value.
  local word words=()
  for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do [[ $word == = ]] || words+=("$word"); done
  [[ ${COMP_WORDS[COMP_CWORD]} != = ]] || words+=("")
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${words[@]}" 2>/dev/null | cut -f1)
  # The first word may be a file as well as a subcommand.
  if [[ $COMP_CWORD == 1 && ${#COMPREPLY[@]} != 0 && -n $2 ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
  fi
}
complete -o default -F _irscope irscope

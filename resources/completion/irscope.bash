# Completion of irscope for bash.
_irscope() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1)
  # The first word may be a file as well as a subcommand.
  if [[ $COMP_CWORD == 1 && ${#COMPREPLY[@]} != 0 && -n $2 ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
  fi
}
complete -o default -F _irscope irscope

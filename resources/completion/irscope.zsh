#compdef irscope
_irscope() {
  local -a offers
  offers=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  offers=(${offers/$'\t'/:})
  _describe irscope offers
  if (( CURRENT == 2 || ! $#offers )); then _files; fi
}
# Loaded from fpath, this file is the function's body; evaluated, it has to register it.
if [[ $funcstack[1] == _irscope ]]; then _irscope; else compdef _irscope irscope; fi

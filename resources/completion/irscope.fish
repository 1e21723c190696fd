# Completion of irscope for fish.
function __irscope_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] --complete $words[2..] "$typed" 2>/dev/null
end
complete -c irscope -a '(__irscope_offers)'

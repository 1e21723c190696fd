# Completion of irscope for fish.
function __irscope_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] --complete $words[2..] "$typed" 2>/dev/null
end
complete -c irscope -f -n 'set -l words (commandline -opc); set -q words[2]; and __irscope_offers | string length -q'
complete -c irscope -a '(__irscope_offers)'

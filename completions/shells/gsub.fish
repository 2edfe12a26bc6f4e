# fish completion for @NAME@, from 'gsub completion fish'. The words are passed on as text, never evaluated.

function __gsub_complete_@NAME@
    set -l before (commandline -opc)
    set -l token (commandline -ct)
    set -l after (commandline -op)
    set -l passed (count $before)
    string length -q -- (commandline -t); and set passed (math $passed + 1)
    set -e after[1..$passed]
    set -l typed (string unescape -- "$token")

    set -l program gsub
    command -q gsub; or set program @FALLBACK@
    command -q -- $program; or return
    set -l lines (command $program --gsub __completeAt (count $before) $before "$typed" $after </dev/null 2>/dev/null)
    switch "$lines[-1]"
        case :0
            # A command that has no completions gets fish's own files.
            complete -C"__gsub_files $token"
        case :16
            complete -C"__gsub_files $token" | string match -r '.*/$'
        case '*'
            set -e lines[-1]
            string join \n -- $lines
    end
end

complete -c @NAME@ -e
complete -c @NAME@ -f -k -a '(__gsub_complete_@NAME@)'

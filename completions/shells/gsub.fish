# fish completion for @NAME@, from 'gsub completion fish'. The words are passed on as text, never evaluated.

function __gsub_complete_@NAME@
    # fish hides the words after the cursor.
    set -l before (commandline -opc)
    set -l token (commandline -ct)
    set -l typed (string unescape -- "$token")

    set -l program gsub
    command -q gsub; or set program @FALLBACK@
    command -q -- $program; or return
    set -l lines (command $program --gsub __completeAt (count $before) $before "$typed" </dev/null 2>/dev/null)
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

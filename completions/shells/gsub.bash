# bash completion for @NAME@, from 'gsub completion bash'. The line is passed on as text, never evaluated.

_gsub_complete_@NAME@() {
    local program=gsub reply option
    local -a options
    type -P gsub >/dev/null || program=@FALLBACK@
    COMPREPLY=()
    {
        IFS=' ' read -r -a options || return 0
        while IFS= read -r reply; do
            COMPREPLY+=("$reply")
        done
    } < <(command "$program" --gsub __completeBash "${COMP_LINE:0:COMP_POINT}" "${COMP_LINE:COMP_POINT}" \
        "${2-}" "${COMP_TYPE-9}" "${COLUMNS-80}" </dev/null 2>/dev/null)
    for option in "${options[@]}"; do
        compopt -o "$option" 2>/dev/null
    done
    return 0
}

complete -F _gsub_complete_@NAME@ @NAME@

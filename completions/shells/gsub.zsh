#compdef @NAME@
# zsh completion for @NAME@, from 'gsub completion zsh'. The words are passed on as text, never evaluated.

_gsub_complete_@NAME@() {
    local program=gsub typed=$PREFIX line value head
    local -a lines whole open
    whence -p gsub >/dev/null || program=@FALLBACK@
    [[ $compstate[quote] == \' ]] || typed=${(Q)PREFIX}
    lines=("${(@f)$(command "$program" --gsub __completeAt $((CURRENT - 1)) "${(@Q)words[1,CURRENT-1]}" "$typed" \
        "${(@Q)words[CURRENT+1,-1]}" </dev/null 2>/dev/null)}")
    [[ $lines[-1] == :<-> ]] || return 1
    local -i directive=${lines[-1]#:}

    if (( ! (directive & 4) )); then
        [[ $typed == --*=* ]] && compset -P 1 '*='
        if (( directive & 16 )); then _files -/; else _files; fi
        return
    fi

    # List only the last item of --option=a,b.
    compset -P '*[=,]' && head=${(M)typed##*[=,]}
    for line in "${(@)lines[1,-2]}"; do
        value=${${line%%$'\t'*}#"$head"}
        [[ $line == *$'\t'* ]] && line=:${line#*$'\t'} || line=
        line=${${value//\\/\\\\}//:/\\:}${line//\\/\\\\}
        if (( directive & 2 )) || [[ $value == *[=:/,@] ]]; then open+=("$line"); else whole+=("$line"); fi
    done
    _describe -V @NAME@ open -S '' -- whole
}

# As a file on fpath, this is the body of the completion function itself.
if [[ $funcstack[1] == _@NAME@ && $zsh_eval_context[-1] != file ]]; then
    _gsub_complete_@NAME@ "$@"
else
    (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
    compdef _gsub_complete_@NAME@ @NAME@
fi

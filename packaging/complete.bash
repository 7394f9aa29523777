# shellcheck shell=bash
# Where nothing is offered, bash completes a file's name.
_lode() {
    local choices command='' word current=${COMP_WORDS[COMP_CWORD]}
    _lode_list_choices ''
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        _lode_list_choices "${command:+$command }$word" || break
        command=${command:+$command }$word
    done
    if [[ $current == -* || ${choices[0]} != -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${choices[*]}" -- "$current")
    fi
}

complete -o default -F _lode lode

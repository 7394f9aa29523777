local -a choices
local command='' word
_lode_list_choices ''
for word in "${(@)words[2,CURRENT-1]}"; do
    _lode_list_choices "${command:+$command }$word" || break
    command=${command:+$command }$word
done
if [[ $PREFIX == -* || $choices[1] != -* ]]; then
    _describe choice choices
else
    _files
fi

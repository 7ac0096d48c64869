# Zsh completion for xref. Installation puts two tables in front: each command's summary, and the
# _arguments specifications of each command and of "." (every command), one a line.

local typed= name word
local -a choices
local -i position

for (( position = 2; position < CURRENT && ! ${+summaries[$typed]}; position++ )); do
	word=$words[position]
	if [[ $word != -* ]]; then
		typed+=${typed:+ }$word
	elif [[ $specs[.] == *\*$word(=|)\[[^$'\n']#\]:* ]]; then
		(( position++ ))
	fi
done

if (( ${+summaries[$typed]} )); then
	_arguments ${(f)specs[.]} ${(f)specs[$typed]} '*:file:_files'
elif (( position > CURRENT )) || [[ $PREFIX == -* ]]; then
	_arguments ${(f)specs[.]} '*: :'
else
	for name in ${(kM)summaries:#$typed${typed:+ }*}; do
		word=${name#$typed }
		[[ $word == *' '* ]] && choices+=${word%% *} || choices+=$word:$summaries[$name]
	done
	choices=(${(u)choices})
	_describe command choices
fi

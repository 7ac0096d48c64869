# shellcheck shell=bash disable=SC2154
# Bash completion for xref. Installation puts _xref_options in front: for each command, and for "."
# (every command), its options as "--flag;--name=CANDIDATES;...".

_xref_offer() {
	case $1 in
	files) compopt -o default 2>/dev/null ;;
	directories) compopt -o dirnames 2>/dev/null ;;
	*) mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2") ;;
	esac
}

_xref() {
	local current=${COMP_WORDS[COMP_CWORD]} command='' previous='' word name words=''
	local options=";${_xref_options[.]};"
	local -a list
	COMPREPLY=()

	# Bash makes three words of --name=value.
	[ "$current" = = ] && current=''
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[ "$word" = = ] && continue
		if [[ $word != -* && $options != *";$previous="* && -z ${_xref_options[${command:--}]+known} ]]; then
			command+=${command:+ }$word
			options+=${_xref_options[${command:--}]-}\;
		fi
		previous=$word
	done

	if [[ $options == *";$previous="* ]]; then
		words=${options#*";$previous="}
		_xref_offer "${words%%;*}" "$current"
	elif [[ $current == -* ]]; then
		IFS=';' read -ra list <<<"$options"
		_xref_offer "${list[*]%%=*}" "$current"
	elif [[ -n ${_xref_options[${command:--}]+known} ]]; then
		_xref_offer files
	else
		for name in "${!_xref_options[@]}"; do
			[[ $name != . && $name == "$command${command:+ }"* ]] || continue
			name=${name#"$command "}
			[[ " $words " == *" ${name%% *} "* ]] || words+=" ${name%% *}"
		done
		_xref_offer "$words" "$current"
	fi
}

complete -F _xref xref perf-xref

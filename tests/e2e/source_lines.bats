#!/usr/bin/env bats
# --by line and --inline. The truth is eu-addr2line, for every instruction of the test program.

load profile

setup_file() {
	enter_workspace
	build_twins inlined inlined.cc
	every_instruction inlined.full >inlined.data
}

setup() {
	enter_workspace
	need_program eu-addr2line
}

instructions() {
	objdump -d "$1" | awk '/^[0-9a-f]+ </ { is_ours = /<(main>|_Z6holderm)/ }
		is_ours && /^ +[0-9a-f]+:\t.*\t/ { print "0x" substr($1, 1, length($1) - 1) }'
}

# every_instruction BINARY [MAPPED_FILE]: a recording with one sample on each.
every_instruction() {
	{
		map 5 "${2:-$1}" "id=$(build_id_of "$1")"
		for va in $(instructions "$1"); do
			echo "sample pid=5 time=2 stack=user,$((va + 0x10000))"
		done
	} | write_perf_data
}

# "COUNT FILE:LINE" from eu-addr2line BINARY [OPTION...].
their_lines() {
	instructions "$1" | "${ADDR2LINE:-eu-addr2line}" -e "$@" | sed -E 's/^([^:]*:[0-9]+).*/\1/' |
		grep -v '^??' | sort | uniq -c | awk '{ print $1, $2 }'
}

# our_lines self|total FILE [OPTION...]
our_lines() {
	report "${@:2}" --by line | jq -r --arg count "$1" '.rows[] | select(.file and .[$count] > 0) |
		"\(.file):\(.line) \(.[$count])"' |
		awk '{ sum[$1] += $2 } END { for (line in sum) print sum[line], line }' | sort -k2
}

# assert_agrees BINARY FILE [OPTION...]
assert_agrees() {
	assert_contains "$(their_lines "$1")" inlined.cc:10
	assert_equal "$(our_lines self "${@:2}")" "$(their_lines "$1" | sort -k2)"
	assert_equal "$(our_lines total "${@:2}" --inline)" "$(their_lines "$1" -i | sort -k2)"
	assert_json "$(report "${@:2}" --inline)" \
		'any(.rows[]; .function == "shapes::mixer::middle" and .inlined)'
	refute_warns no_line_information "${@:2}" --inline
}

@test "lines and inlined calls agree with eu-addr2line" {
	assert_agrees inlined.full inlined.data
}

@test "so they do in DWARF 4 and in compressed sections" {
	for flags in -gdwarf-4 -gz=zlib -gz=zlib-gnu; do
		build_twins variant inlined.cc $flags
		every_instruction variant.full >variant.data
		assert_agrees variant.full variant.data
	done
}

# eu-addr2line does not follow an inlined function's origin into another unit, and LLVM's does.
@test "so they do with link-time optimisation, and a relative path" {
	need_program llvm-addr2line
	mkdir -p src
	cp "$PROGRAMS/inlined.cc" src
	c++ -O2 -g -flto -o optimised src/inlined.cc
	every_instruction optimised >optimised.data
	ADDR2LINE=llvm-addr2line assert_agrees optimised optimised.data
}

@test "so they do when the DWARF is split off into a .dwo file" {
	need_program llvm-addr2line
	c++ -O2 -g -gsplit-dwarf -o split "$PROGRAMS/inlined.cc"
	every_instruction split >split.data
	ADDR2LINE=llvm-addr2line assert_agrees split split.data
}

@test "so they do for clang, which writes no table of address ranges" {
	need_program clang++
	clang++ -O2 -g -fPIE -pie -o clanged "$PROGRAMS/inlined.cc"
	clang++ -O2 -g -fPIE -pie -gdwarf-aranges -o with_ranges "$PROGRAMS/inlined.cc"
	every_instruction clanged >clanged.data
	assert_agrees with_ranges clanged.data
}

@test "inlined frames nest as the source does, also at a return address" {
	after_call=$(objdump -d inlined.full | awk '/call.*<_Z6holderm>/ { getline; print $1 }')
	deepest=$(instructions inlined.full | eu-addr2line -a -e inlined.full | grep -B1 -m1 'cc:10' | head -1)
	write_perf_data >one.data <<-END
		$(map 5 inlined.full)
		sample pid=5 time=2 stack=user,$((deepest + 0x10000)),$((0x${after_call%:} + 0x10000))
	END
	assert_equal "$(xref -q profile export one.data --format folded --inline)" \
		"main;inlined_caller;holder;outer;shapes::mixer::middle;shapes::innermost<unsigned long> 1"
	assert_equal "$(xref -q profile export one.data --format folded)" "main;holder 1"
	assert_contains "$(xref -q profile report one.data --by line --inline)" \
		"1 inlined.full:shapes::innermost<unsigned long> (inlined)  inlined.cc:10"
}

@test "an .xprof of a stripped binary gets lines from the debug file alone" {
	cp inlined shipped
	every_instruction inlined.full shipped >shipped.data
	xref -q profile import --out shipped.xprof shipped.data
	assert_warns no_line_information shipped.xprof --by line
	refute_warns no_line_information shipped.xprof
	assert_equal "$(row_list shipped.xprof --by line)" "$(row_list shipped.xprof)"
	mkdir -p debug
	objcopy --only-keep-debug --compress-debug-sections inlined.full debug/shipped.debug
	assert_agrees inlined.full shipped.xprof --debug-dir debug
	rm shipped
	assert_agrees inlined.full shipped.xprof --debug-dir debug
}

@test "a copy without DWARF does not end the search for the debug file" {
	mkdir -p copies symbols
	strip --strip-debug -o light inlined.full
	cp light copies
	objcopy --only-keep-debug inlined.full symbols/light.debug
	every_instruction light >light.data
	assert_agrees inlined.full light.data --debug-dir copies --debug-dir symbols
}

@test "what dwz has moved to a shared file is found, and never taken from another build's" {
	need_program dwz
	for link in common.dwz "$PWD/common.dwz" /usr/lib/debug/.dwz/xref-test.debug; do
		cp inlined.full first
		cp inlined.full second
		dwz -m common.dwz -M "$link" first second
		install -D common.dwz unpacked/.dwz/xref-test.debug
		every_instruction first >first.data
		assert_agrees inlined.full first.data --debug-dir unpacked
	done
	cp inlined.full first
	cp inlined.full second
	dwz -m common.dwz -M "$PWD/common.dwz" first second
	build_twins third inlined.cc -Dmiddle=muddle
	cp third.full fourth
	dwz -m common.dwz third.full fourth
	assert_warns no_line_information first.data --inline
	refute_contains "$(rows first.data --inline)" muddle
}

@test "damaged DWARF costs only that module's detail" {
	for damage in ".debug_info 0" ".debug_info 100" ".debug_line 4" ".debug_abbrev 0"; do
		cp inlined.full damaged
		# shellcheck disable=SC2086 # two words
		overwrite_section damaged $damage
		cp inlined.full intact
		objcopy --remove-section .note.gnu.build-id damaged
		deepest=$(instructions intact | eu-addr2line -a -e intact | grep -B1 -m1 'cc:10' | head -1)
		write_perf_data >two.data <<-END
			$(map 5 damaged)
			$(map 6 intact)
			$(printf "sample pid=%s time=2 stack=user,$((deepest + 0x10000))\n" 5 6)
		END
		assert_json "$(report two.data --by line --inline)" \
			'any(.rows[]; .module == "intact" and .line == 10) and
			any(.rows[]; .module == "damaged" and .function == "holder") and
			(.warning_details.no_line_information | contains("damaged") and (contains("intact") | not))'
	done
}

#!/usr/bin/env bats
# What report and info make of a profile whose every sample is known, and the .xprof in between.

load profile

setup_file() {
	enter_workspace
	build_twins one busy.c -O0 -pthread
	local heavy light work
	heavy=$(at one.full heavy) light=$(at one.full light) work=$(at one.full work)
	write_perf_data >known.data <<-END
		buildid path=$PWD/one id=$(build_id_of one)
		comm pid=5 name=server
		comm pid=5 tid=6 name=worker
		comm pid=9 name=other
		$(map 5 one)
		sample pid=5 time=1000000000 period=10 stack=$heavy,$work
		sample pid=5 time=2000000000 period=10 stack=$heavy,$work
		sample pid=5 tid=6 time=3000000000 period=70 stack=$light,$work
		sample pid=9 time=4000000000 period=10 stack=0x1
	END
	xref -q -b one.full profile import --out known.xprof known.data >/dev/null
}

setup() {
	enter_workspace
}

@test "the text has the contract's layout" {
	run xref -q profile report known.xprof --top 2
	assert_equal "$(head -n 4 <<<"$output")" "4 samples, 0 lost, 0 dropped; partial=true
target mapping: [recorded, build id verified]
  50.00% self   50.00% total          2 target:heavy
  25.00% self   25.00% total          1 [unknown]:unknown"
	assert_contains "$output" $'\nwarning: unresolved_frames_preserved_by_module'
}

@test "a JSON row is a function object with counts and shares" {
	assert_json "$(report known.xprof --sort total)" ".schema_version == 1 and (.rows[0] | . == . + {module: \"target\",
		function: \"work\", address: \"$(address_of one.full work)\", self: 0, total: 3, self_share: 0, total_share: 75})"
}

@test "filters pick processes, threads, names, times and stacks" {
	assert_equal "$(row_list known.xprof --pid 9)" "[unknown]:unknown 1 1"
	assert_equal "$(row_list known.xprof --tid 6)" "target:light 1 1,target:work 0 1"
	assert_equal "$(row_list known.xprof --comm server)" "target:heavy 2 2,target:work 0 2"
	assert_equal "$(row_list known.xprof --time 0.5,2)" "target:heavy 1 1,target:light 1 1,target:work 0 2"
	assert_equal "$(row_list known.xprof --focus "$(address_of one.full light)")" "target:light 1 1,target:work 0 1"
	assert_fails 1 "pid 9 (other)" xref profile report known.xprof --pid 6
	assert_fails 2 "--time" xref profile report known.xprof --time 2,1
}

@test "rows can be modules or threads" {
	assert_equal "$(row_list known.xprof --by module)" "[unknown]:null 1 1,target:null 3 3"
	assert_json "$(report known.xprof --by thread)" \
		'[.rows[] | [.comm, .tid, .self]] == [["server", 5, 2], ["worker", 6, 1], ["other", 9, 1]]'
}

@test "shares go by count, and a warning points to --weight when periods disagree" {
	assert_warns sample_periods_vary known.xprof
	assert_json "$(report known.xprof --weight period)" '.rows[0].function == "light" and .rows[0].self_share == 70'
	refute_warns sample_periods_vary known.xprof --comm server
}

@test "-b and --names apply to a profile that was imported without them" {
	xref -q profile import --out plain.xprof known.data
	assert_contains "$(row_list plain.xprof)" "one:fn_$(offset_of one.full heavy 0) 2 2"
	assert_equal "$(rows -b one.full plain.xprof)" "$(rows known.xprof)"
	echo "$(address_of one.full heavy) my_loop" >names
	assert_contains "$(row_list -b one plain.xprof --names names)" "target:my_loop 2 2"
	assert_fails 1 "is not in plain.xprof" xref -b "$(command -v jq)" profile report plain.xprof
}

@test "info has the processes, the modules with their identity, and the health" {
	assert_json "$(xref -q profile info --json known.xprof)" "
		[.processes[] | [.pid, .comm, .threads, .samples]] == [[5, \"server\", 2, 3], [9, \"other\", 1, 1]] and
		(.modules[0] | .build_id == \"$(build_id_of one)\" and .names == [\"symtab\"]) and
		.health.unresolved.share == 25 and .health.lost.samples == 0"
	run xref -q profile info known.xprof
	assert_contains "$output" "25.00% unresolved (1)"
}

@test "the same input gives the same bytes, from a file or a pipe, on any number of threads" {
	XREF_THREADS=1 xref -q -b one.full profile import --out - - <known.data 2>/dev/null | cmp - known.xprof
}

@test "a damaged .xprof is refused with the cause" {
	head -c -9 known.xprof >short.xprof
	assert_fails 1 "short.xprof: is damaged: it is cut short" xref profile report short.xprof
	cp known.xprof flipped.xprof
	printf '\377\377' | dd of=flipped.xprof bs=1 seek=200 conv=notrunc status=none
	assert_fails 1 "flipped.xprof: is damaged" xref profile report flipped.xprof
	cp known.xprof future.xprof
	printf '\002' | dd of=future.xprof bs=1 seek=8 conv=notrunc status=none
	assert_fails 1 "needs a newer xref" xref profile report future.xprof
}

@test "an output replaces only its own kind, and never an input" {
	echo precious >notes.txt
	assert_fails 1 "--force" xref profile import --out notes.txt known.data
	assert_equal "$(cat notes.txt)" precious
	cp known.data input.data && ln -f input.data alias.data
	assert_fails 1 "input" xref profile import --force --out alias.data input.data
	cmp input.data known.data
	xref -q profile import --force --out notes.txt known.data
	xref -q profile import --out notes.txt known.data
}

@test "a failure leaves the old output, and nothing beside it" {
	mkdir kept && cp known.xprof kept/old.xprof
	assert_fails 1 "no samples of process 4" xref profile import --out kept/old.xprof --pid 4 known.data
	# shellcheck disable=SC2016 # the inner shell expands it
	assert_fails 1 "File too large" bash -c 'ulimit -f 0 && "$@"' - xref profile import --out kept/old.xprof known.data
	mkfifo slow
	xref profile import --out kept/old.xprof slow 3>&- &
	exec 5>slow && kill -KILL $! && exec 5>&-
	assert_equal "$(ls -A kept)" old.xprof
	cmp kept/old.xprof known.xprof
}

@test "an output is no more readable than its input" {
	install -m 600 known.data private.data
	xref -q profile import --out private.xprof private.data
	assert_equal "$(stat -c %a private.xprof)" 600
}

@test "control characters in names stay text, on a terminal and in JSON" {
	printf 'main;evil\033[2J\377"name 3\n' >evil.folded
	run xref -q profile report --format folded evil.folded
	assert_contains "$output" 'evil\x1b[2J\xff"name'
	assert_json "$(report --format folded evil.folded)" '.rows[0].function == "evil\u001b[2J\\xff\"name"'
}

@test "explain knows the codes that report prints, and no others" {
	run xref -q explain unresolved_frames_preserved_by_module
	assert_contains "$output" "MODULE:unknown"
	run ! xref explain no_such_code
}

@test "functions lists a stripped binary's ranges where its twin has symbols, and its PLT stubs" {
	local size
	size=$(nm -S one.full | awk '$4 == "heavy" { print $2 }')
	assert_json "$(xref -q -b one functions --json)" "
		any(.functions[]; .address == \"$(address_of one.full heavy)\" and .size == $((0x$size))) and
		any(.functions[]; .function == \"strlen@plt\" and
			.address == \"$(printf '0x%x' "0x$(objdump -d one | awk '/<strlen@plt>:/ { print $1 }')")\")"
}

#!/usr/bin/env bats
# show --profile and --hints, on recordings of stripped programs.
# The quoted $ are jq's.
# shellcheck disable=SC2016

load common

setup_file() {
	enter_workspace
	can_record || return 0
	build_twins dispatch dispatch.cc
	record perf.data -N -g -- ./dispatch 100000000
}

setup() {
	enter_workspace
	need_perf
	need_code_analysis
	burn=$(address_of dispatch.full burn)
}

@test "instruction counts are perf annotate's on the unstripped twin, and sum to the self count" {
	perf --buildid-dir "$PWD/twins" buildid-cache --add dispatch.full
	perf --buildid-dir "$PWD/twins" annotate -i perf.data --stdio --show-nr-samples -s burn |
		sed -nE 's/^ *([1-9][0-9]*) +: +([0-9a-f]+): .*/0x\2 \1/p' >expected
	[ -s expected ]
	self=$(xref -q -b dispatch profile report perf.data --json | jq --arg burn "$burn" '.rows[] | select(.address == $burn).self')
	run -0 xref -q -b dispatch show "$burn" --profile perf.data --json
	assert_equal "$(jq -r '.instructions[] | select(.samples > 0) | "\(.address) \(.samples)"' <<<"$output")" "$(<expected)"
	assert_json "$output" '([.instructions[].samples] | add) == $self and .self == $self' --argjson self "$self"
}

@test "the hot loop is shown before anything else" {
	run -0 xref -q -b dispatch show "$burn" --profile perf.data
	assert_contains "$(grep -m1 -E '^(hot loop|[a-z]+:$)' <<<"$output")" "hot loop"
	loop_start=$(objdump --disassemble=burn dispatch.full | awk '/\tjne / { print "0x" $(NF - 1); exit }')
	run -0 xref -q -b dispatch show "$burn" --profile perf.data --json
	assert_json "$output" '[.hot_loops[].start] == [$start] and .hot_loops[0].samples > 0.9 * .self' --arg start "$loop_start"
}

@test "an .xprof gives the same counts as its recording, and filters apply" {
	xref -q profile import --out perf.xprof perf.data
	counts() { xref -q -b dispatch show "$burn" --json --profile "$@" | jq -c '[.self, .instructions]'; }
	assert_equal "$(counts perf.xprof)" "$(counts perf.data)"
	assert_json "$(counts perf.xprof --focus "$(address_of dispatch.full run_shape)")" '.[0] > 0 and .[0] < $all[0]' \
		--argjson all "$(counts perf.xprof)"
}

@test "a recording of another build is refused" {
	build_twins other dispatch.cc -O1
	run -1 xref -q -b other show "$(address_of other.full burn)" --profile perf.data
	assert_contains "$output" "other: is not in perf.data"
}

@test "report gives a hint beside the name of a nameless row, and only with --hints" {
	area=$(address_of dispatch.full _ZN6Circle4areaEl)
	run -0 xref -q profile report perf.data --top 0 --hints
	assert_contains "$output" "dispatch:fn_${area#0x}  ~method of Circle"
	run -0 xref -q profile report perf.data --top 0 --hints --json
	assert_json "$output" '.rows[] | select(.address == $area) | .hint == "~method of Circle"' --arg area "$area"
	assert_json "$output" 'all(.rows[]; has("hint") and (.hint == null or (.function | startswith("fn_"))))'
	run -0 xref -q profile report perf.data --top 0
	refute_contains "$output" "~method"
}

@test "a file that was replaced since the import gives no hints" {
	cp dispatch moved
	record moved.data -N -g -- ./moved 20000000
	xref -q profile import --out moved.xprof moved.data
	build_twins moved dispatch.cc -Wl,--build-id=0x0123456789abcdef
	run -0 xref -q profile report moved.xprof --top 0 --hints --json
	assert_json "$output" '[.rows[] | select(.module == "moved")] | length > 2 and all(.hint == null)'
}

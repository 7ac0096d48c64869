#!/usr/bin/env bats
# The emulated xref on PATH against the native one, on what this machine recorded and packed.

load ../e2e/archive

native() {
	"${NATIVE_BUILD:?}/bin/xref" -q "$@"
}

setup_file() {
	enter_workspace
	can_record || return 0
	build_twins busy busy.c -pthread -Wl,--build-id=none
	local work='./busy 20 2; ./busy.full 20; dd if=/dev/zero of=/dev/null bs=1k count=20k status=none'
	record fp.data -g -- sh -c "$work"
	record zstd.data -z -g -- sh -c "$work"
	record dwarf.data --call-graph dwarf -- ./busy.full 10
	perf script -i fp.data --show-mmap-events >text.data
	for name in fp zstd dwarf text; do
		native profile report $name.data --json --top 0 >$name.json
		native profile import $name.data --out $name.xprof >/dev/null
		native archive $name.data --out $name.data.tar.zst >/dev/null
	done
	rm busy busy.full
	forget_cache
}

setup() {
	need_perf
	enter_workspace
}

# assert_same ARGUMENT...: both print the same, and that is more than nothing.
assert_same() {
	native "$@" >expected
	xref -q "$@" >found
	[ -s expected ] && cmp expected found
}

@test "a recording and its archive give the report that the recording machine gave" {
	for name in fp zstd dwarf text; do
		assert_json "$(<$name.json)" '.rows[] | select(.function == "heavy")'
		assert_equal "$(report $name.data)" "$(<$name.json)"
	done
}

@test "an .xprof from the recording machine is read, and an import here gives the same bytes" {
	for name in fp dwarf; do
		assert_equal "$(report $name.xprof)" "$(<$name.json)"
		xref profile import $name.data --out again.xprof
		cmp again.xprof $name.xprof
	done
}

@test "an archive that is packed here serves there" {
	xref archive fp.data --archive fp.data.tar.zst --out again.tar.zst
	assert_equal "$(native profile report fp.data --json --top 0 --archive again.tar.zst)" "$(<fp.json)"
}

@test "source lines, exports, diffs and edge stores are the same" {
	assert_same profile report dwarf.data --by line --inline
	assert_same profile info fp.xprof --json
	# These builds lack code analysis, which the flame graph's hints and jsonl's call sites take.
	for format in folded pprof speedscope; do
		assert_same profile export fp.xprof --format $format
	done
	assert_same profile diff fp.xprof zstd.xprof
	native edges import --format xprof --input fp.xprof --out fp.edges
	assert_same edges show fp.edges --json
}

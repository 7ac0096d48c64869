# shellcheck shell=bash
# Shared by the end-to-end tests. A file calls enter_workspace from setup_file and from setup.

bats_require_minimum_version 1.5.0

PROJECT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
BUILD=${BUILD:-$PROJECT/build}
PROGRAMS=$PROJECT/tests/programs
export PATH=$BUILD/bin:$BUILD/tests/tools:$PATH

# The file's tests share one directory, and a HOME of their own: perf would otherwise name a
# stripped binary from a twin in ~/.debug.
enter_workspace() {
	export HOME=$BATS_FILE_TMPDIR/home
	unset DEBUGINFOD_URLS SUDO_UID
	mkdir -p "$HOME"
	cd "$BATS_FILE_TMPDIR" || return
}

can_record() {
	perf record -q -N -e cpu-clock -o "$BATS_RUN_TMPDIR/probe.data" -- true >/dev/null 2>&1
}

need_perf() {
	can_record || skip "perf record is not permitted here (see kernel.perf_event_paranoid)"
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "needs root"
}

need_program() {
	command -v "$1" >/dev/null || skip "needs $1"
}

need_code_analysis() {
	[ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
	ldd "$BUILD/bin/xref" | grep -q libZydis || skip "built with WITH_CODE=0"
}

# build_twins NAME SOURCE [FLAG...]: NAME.full with symbols, and NAME stripped.
build_twins() {
	local name=$1 source=$2 compiler=cc
	shift 2
	[[ $source == *.cc ]] && compiler=c++
	"$compiler" -O2 -g -fno-omit-frame-pointer -D_GNU_SOURCE -o "$name.full" "$PROGRAMS/$source" "$@"
	strip -o "$name" "$name.full"
}

# record OUT [PERF_OPTION...] -- COMMAND...
record() {
	local out=$1
	shift
	perf record -q -e cpu-clock -F 4000 -o "$out" "$@" >/dev/null
}

# address_of BINARY SYMBOL: as 0x..., from nm.
address_of() {
	printf '0x%x\n' "0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1; exit }')"
}

assert_equal() {
	[ "$1" = "$2" ] && return
	printf 'expected: %s\n   found: %s\n' "$2" "$1" >&2
	return 1
}

assert_contains() {
	[[ $1 == *"$2"* ]] && return
	printf 'expected to contain: %s\nfound: %s\n' "$2" "$1" >&2
	return 1
}

refute_contains() {
	[[ $1 != *"$2"* ]] && return
	printf 'expected not to contain: %s\nfound: %s\n' "$2" "$1" >&2
	return 1
}

# assert_json TEXT FILTER [JQ_OPTION...]: the filter must be true of the text.
assert_json() {
	local text=$1 filter=$2
	shift 2
	[ -n "$text" ] && jq -e "$@" "$filter" <<<"$text" >/dev/null && return
	printf 'not true: %s\nof: %.3000s\n' "$filter" "$text" >&2
	return 1
}

# build_app NAME [FLAG...]: the program of the manual's examples, stripped, and its twin NAME.debug.
build_app() {
	build_twins "$1" app.c -O0 -rdynamic "${@:2}"
	mv "$1.full" "$1.debug"
}

# shellcheck shell=bash
# Shared by the tests of importing and reporting.

# shellcheck source=tests/e2e/common.bash
. "${BASH_SOURCE[0]%/*}/common.bash"

# report FILE [OPTION...]: the whole report, as JSON.
report() {
	xref -q profile report --json --top 0 "$@"
}

# rows FILE [OPTION...]: "MODULE:FUNCTION SELF TOTAL" lines, sorted.
rows() {
	report "$@" | jq -r '.rows[] | "\(.module // ""):\(.function) \(.self) \(.total)"' | LC_ALL=C sort
}

# The same on one line, parted by commas.
row_list() {
	rows "$@" | paste -sd,
}

target_rows() {
	rows "$@" | grep '^target:'
}

# assert_warns CODE FILE [OPTION...]
assert_warns() {
	assert_json "$(report "${@:2}")" ".warnings | index(\"$1\")"
}

refute_warns() {
	assert_json "$(report "${@:2}")" ".warnings | index(\"$1\") | not"
}

# assert_fails STATUS TEXT COMMAND...: TEXT must be in what the command says on standard error.
assert_fails() {
	local message found=0
	message=$("${@:3}" 2>&1 >/dev/null) || found=$?
	assert_contains "$message" "$2" && assert_equal "$found" "$1"
}

build_id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# at BINARY SYMBOL [PLUS [BASE]]: a runtime address in a PIE from GNU ld, whose offsets are its VAs.
at() {
	printf '0x%x' $(($(address_of "$1" "$2") + ${3:-4} + ${4:-0x10000}))
}

# offset_of BINARY SYMBOL [PLUS]: the same as perf script prints it in a call chain.
offset_of() {
	printf '%x' "$(at "$1" "$2" "${3:-4}" 0)"
}

# map PID PATH [KEY=VALUE...]: a line for write_perf_data that maps a file where `at` expects it.
map() {
	echo "mmap ${*:3} pid=$1 start=0x10000 size=0x10000 path=$PWD/$2"
}

# common_frames FILE FUNCTION [OPTION...]: the functions on nearly every stack through that one,
# sorted and parted by commas. A rare stack is cut when the kernel fails to copy it.
common_frames() {
	report "$1" --focus "${@:2}" |
		jq -r '.rows[] | select(.total_share > 95 and .module != "[kernel]") | .function' |
		LC_ALL=C sort | paste -sd,
}

# names_of MODULE FILE [OPTION...]: where `profile info` says that its names came from.
names_of() {
	xref -q profile info --json "${@:2}" |
		jq -r --arg name "$1" '.modules[] | select(.module == $name) | .names | join(",")'
}

# overwrite_section FILE SECTION SKIP: garbage, from that many bytes into the section to its end.
overwrite_section() {
	local offset size
	read -r offset size < <(readelf -SW "$1" 2>/dev/null | sed 's/^.*\] //' | awk -v name="$2" '$1 == name { print $4, $5 }')
	yes $'\xfe\x81' | head -c $((0x$size - $3)) |
		dd of="$1" seek=$((0x$offset + $3)) oflag=seek_bytes conv=notrunc status=none
}

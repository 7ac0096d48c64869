# shellcheck shell=bash
# Shared by the tests of archives.

# shellcheck source=tests/e2e/profile.bash
. "${BASH_SOURCE[0]%/*}/profile.bash"

# A directory and a HOME for this test alone, since the tests delete their binaries.
enter_own_directory() {
	enter_workspace
	export HOME=$BATS_TEST_TMPDIR/home
	mkdir -p "$HOME" "$BATS_TEST_TMPDIR/work"
	cd "$BATS_TEST_TMPDIR/work" || return
}

forget_cache() {
	rm -rf "$HOME/.debug"
}

# listed FILE MODULE [OPTION...]: that module's object from archive --list.
listed() {
	xref -q archive --list --json "$1" "${@:3}" | jq -c --arg name "$2" '.modules[] | select(.module == $name)'
}

# samples_in FILE TIME [LINE...]: a script with two samples in FILE's heavy() and one in light().
samples_in() {
	printf '%s\n' "${@:3}"
	map 5 "$1" time=1 "inode=$(stat -c %i "$1")"
	echo "sample pid=5 time=${2}000 stack=user,$(at "$1" heavy)"
	echo "sample pid=5 time=${2}100 stack=user,$(at "$1" heavy)"
	echo "sample pid=5 time=${2}200 stack=user,$(at "$1" light)"
}

# The LINE by which a recording knows FILE's build ID.
recorded_id() {
	echo "buildid path=$PWD/$1 id=$(build_id_of "$1")"
}

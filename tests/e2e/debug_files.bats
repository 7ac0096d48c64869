#!/usr/bin/env bats
# Names from outside a stripped binary. The truth is the unstripped twin's symbols.

load profile

setup_file() {
	enter_workspace
	build_twins busy busy.c -pthread
	build_twins plain busy.c -pthread -Wl,--build-id=none
	build_twins other busy.c -pthread -Dheavy=wrong -O1
	for name in busy plain other; do
		objcopy --only-keep-debug $name.full $name.symbols
	done
}

setup() {
	enter_workspace
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/{busy,plain,other}* .
	mkdir debug
	samples_of busy >busy.data
}

# samples_of NAME [PID]: two samples in heavy and one in light, all below work.
samples_of() {
	local id pid=${2:-5}
	id=$(build_id_of "$1")
	write_perf_data <<-END
		$(map "$pid" "$1" ${id:+"id=$id"})
		sample pid=$pid time=2 stack=user,$(at "$1.full" heavy),$(at "$1.full" work)
		sample pid=$pid time=3 stack=user,$(at "$1.full" heavy),$(at "$1.full" work)
		sample pid=$pid time=4 stack=user,$(at "$1.full" light),$(at "$1.full" work)
	END
}

# assert_named NAME FILE [OPTION...]
assert_named() {
	assert_equal "$(row_list "${@:2}")" "$1:heavy 2 2,$1:light 1 1,$1:work 0 3"
}

assert_nameless() {
	assert_json "$(report "$@")" '[.rows[].function | startswith("fn_")] == [true, true, true]'
}

# install_by_build_id DEBUG_FILE DIRECTORY: as busy's.
install_by_build_id() {
	local id
	id=$(build_id_of busy)
	install -D "$1" "$2/.build-id/${id:0:2}/${id:2}.debug"
}

@test "a debug file is found by build ID, in --debug-dir and below --symfs" {
	assert_nameless busy.data
	assert_equal "$(names_of busy busy.data)" eh_frame
	install_by_build_id busy.symbols debug
	assert_named busy busy.data --debug-dir . --debug-dir debug
	assert_equal "$(names_of busy busy.data --debug-dir debug)" debug_file
	install_by_build_id busy.symbols root/usr/lib/debug
	assert_named busy busy.data --symfs root
}

@test "a debug file of another build is refused with a warning" {
	install_by_build_id other.symbols debug
	assert_nameless busy.data --debug-dir debug
	assert_warns debug_file_of_another_build_refused busy.data --debug-dir debug
}

@test ".gnu_debuglink is followed to each of gdb's places, also without a build ID" {
	objcopy --add-gnu-debuglink=plain.symbols plain
	samples_of plain >plain.data
	assert_named plain plain.data
	mkdir -p .debug "debug$PWD"
	mv plain.symbols .debug
	assert_named plain plain.data
	mv .debug/plain.symbols "debug$PWD"
	assert_nameless plain.data
	assert_named plain plain.data --debug-dir debug
}

@test "a link's checksum is verified" {
	objcopy --add-gnu-debuglink=plain.symbols plain
	samples_of plain >plain.data
	echo >>plain.symbols
	assert_nameless plain.data
	assert_warns debug_file_of_another_build_refused plain.data
}

@test "an unstripped twin in --debug-dir serves, and another program of that name does not" {
	samples_of plain >plain.data
	cp plain.full debug/plain
	assert_named plain plain.data --debug-dir debug
	cp other.full debug/plain
	assert_nameless plain.data --debug-dir debug
}

@test "MiniDebugInfo gives names, and damaged it leaves the ranges" {
	objcopy --strip-debug busy.symbols mini
	xz mini
	objcopy --add-section .gnu_debugdata=mini.xz busy
	assert_named busy busy.data
	assert_equal "$(names_of busy busy.data)" minidebuginfo
	overwrite_section busy .gnu_debugdata 40
	assert_nameless busy.data
}

# debuginfod listens on every interface, so it gets a network that has only loopback.
ask_debuginfod() {
	ip link set lo up
	debuginfod -p 8002 -d "$PWD/index" -c 1 -F debug >debuginfod.log 2>&1 &
	# shellcheck disable=SC2064
	trap "kill $!" EXIT
	for _ in $(seq 600); do
		DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$(mktemp -dp .) \
			debuginfod-find debuginfo ./busy >/dev/null 2>&1 && break
		sleep 0.1
	done
	xref -q profile import --out unasked.xprof busy.data
	export DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$PWD/cache
	xref -q profile import --out asked.xprof busy.data
	xref -q profile report --by line unasked.xprof >lines.txt
	DEBUGINFOD_URLS=http://127.0.0.1:8003 DEBUGINFOD_CACHE_PATH=$PWD/empty \
		xref -q profile import --out unanswered.xprof busy.data
}

@test "debuginfod is asked only when DEBUGINFOD_URLS is set, and may be down" {
	need_program debuginfod
	need_program ip
	unshare -rn true || skip "needs network namespaces"
	cp busy.symbols debug
	unshare -rn bash -ec "$(declare -f ask_debuginfod); ask_debuginfod" 3>&-
	assert_nameless unasked.xprof
	assert_named busy asked.xprof
	assert_contains "$(cat lines.txt)" busy.c:
	assert_nameless unanswered.xprof
}

@test "symbolize gives the profile that an import with the debug file gives" {
	xref -q profile import --out stripped.xprof busy.data
	install_by_build_id busy.symbols debug
	xref -q profile import --out direct.xprof busy.data --debug-dir debug
	xref -q profile symbolize stripped.xprof --out later.xprof --debug-dir debug
	assert_named busy later.xprof
	cmp direct.xprof later.xprof
}

@test "symbolize needs only the debug file, and loses no name without it" {
	xref -q profile import --out stripped.xprof busy.data
	install_by_build_id busy.symbols debug
	rm busy
	xref -q profile symbolize stripped.xprof --out later.xprof --debug-dir debug
	assert_named busy later.xprof
	assert_equal "$(names_of busy later.xprof)" debug_file
	xref -q profile symbolize later.xprof --out again.xprof
	assert_named busy again.xprof
}

@test "symbolize keeps a debug file's names when only the stripped binary is left" {
	install_by_build_id busy.symbols debug
	xref -q profile import --out named.xprof busy.data --debug-dir debug
	xref -q profile symbolize named.xprof --out again.xprof
	cmp named.xprof again.xprof
}

@test "symbolize refuses another build's debug file, with or without the binary" {
	xref -q profile import --out stripped.xprof busy.data
	install_by_build_id other.symbols debug
	for _ in with without; do
		run -0 xref profile symbolize stripped.xprof --out later.xprof --debug-dir debug
		assert_contains "$output" "warning: debug_file_of_another_build_refused"
		assert_nameless later.xprof
		rm -f busy
	done
}

@test "symbolize names a binary that was missing at the import" {
	mv busy.full debug/busy
	rm busy
	xref -q profile import --out unknown.xprof busy.data
	assert_equal "$(row_list unknown.xprof)" "busy:unknown 3 3"
	xref -q profile symbolize unknown.xprof --out later.xprof --debug-dir debug
	assert_named busy later.xprof
	refute_warns binary_not_found later.xprof
}

@test "a container's files are found below --symfs, and the host's are not taken for them" {
	install -D busy.full "root$PWD/busy"
	cp other.full busy
	assert_warns binary_differs_from_recording busy.data
	assert_named busy busy.data --symfs root
}

@test "a running container's binary, debug file and JIT map are found through its root" {
	unshare -rm true || skip "needs mount namespaces"
	objcopy --add-gnu-debuglink=busy.symbols busy
	mkfifo ready
	unshare -rm sh -c 'exec 4>ready && mount -t tmpfs none /tmp && cp busy busy.symbols /tmp &&
		echo "900000 100 compiled" >/tmp/perf-$$.map && echo >&4 && exec sleep 600' 3>&- &
	container=$!
	read -r <ready
	write_perf_data >contained.data <<-END
		mmap pid=$container start=0x10000 size=0x10000 path=/tmp/busy id=$(build_id_of busy)
		mmap pid=$container start=0x900000 size=0x1000 path=//anon
		sample pid=$container time=2 stack=user,$(at busy.full heavy),0x900010
	END
	found=$(row_list contained.data)
	kill $container
	assert_equal "$found" "busy:heavy 1 1,perf-$container.map:compiled 0 1"
}

@test "a vmlinux names a kernel that KASLR has moved, and gives its lines" {
	cc -O2 -g -c -fno-pie -mcmodel=kernel "$PROGRAMS/busy.c" -o kernel.o
	echo 'SECTIONS { .text 0xffffffff81000000 : { _text = .; *(.text*) } }' >kernel.lds
	ld -T kernel.lds --build-id --unresolved-symbols=ignore-all -e main -o debug/vmlinux kernel.o
	slide=0x1ce00000
	write_perf_data release=9.9.9 >kernel.data <<-END
		buildid kernel path=[kernel.kallsyms] id=$(build_id_of debug/vmlinux)
		mmap kernel start=0xffffffff9de00000 size=0x10000 offset=0xffffffff9de00000 path=[kernel.kallsyms]_text
		sample pid=5 time=2 stack=kernel,$(at debug/vmlinux heavy 4 $slide),$(at debug/vmlinux work 4 $slide)
	END
	assert_equal "$(row_list kernel.data)" "[kernel]:unknown 1 1"
	assert_equal "$(row_list kernel.data --debug-dir debug)" "[kernel]:heavy 1 1,[kernel]:work 0 1"
	assert_equal "$(report kernel.data --debug-dir debug --by line | jq -r '.rows[0] | "\(.file):\(.line)"')" \
		"$(addr2line -e debug/vmlinux "$(at debug/vmlinux heavy 4 0)" | cut -d' ' -f1)"

	xref -q profile import --out kernel.xprof kernel.data
	install -D debug/vmlinux root/usr/lib/debug/boot/vmlinux-9.9.9
	xref -q profile symbolize kernel.xprof --out named.xprof --symfs root
	assert_equal "$(row_list named.xprof)" "[kernel]:heavy 1 1,[kernel]:work 0 1"

	ld -T kernel.lds --build-id=md5 --unresolved-symbols=ignore-all -e main -o debug/vmlinux kernel.o
	assert_equal "$(row_list kernel.data --debug-dir debug)" "[kernel]:unknown 1 1"
}

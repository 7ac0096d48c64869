#!/usr/bin/env bats
# Binaries and recordings of other architectures. nm gives the truth, and perf must agree with it.

load ../e2e/archive

# The compiler's triplet, what uname says there, and the byte order.
TARGETS="aarch64-linux-gnu:aarch64: i686-linux-gnu:i686: arm-linux-gnueabihf:armv7l:
	s390x-linux-gnu:s390x:big-endian powerpc-linux-gnu:ppc:big-endian"

setup_file() {
	enter_workspace
	for target in $TARGETS; do
		triplet=${target%%:*}
		mkdir "$triplet"
		# At a fixed address, a VA is no file offset, so taking one for the other shows.
		"$triplet-gcc" -O1 -g -no-pie -pthread -fasynchronous-unwind-tables \
			-o "$triplet/app" "$PROGRAMS/busy.c"
		"$triplet-strip" -o "$triplet/stripped" "$triplet/app"
	done
}

setup() {
	enter_own_directory
}

# start_of SYMBOL: its VA in ./full, without the bit that marks Thumb code.
start_of() {
	printf '0x%x' $(($(address_of full "$1") & ~thumb_bit))
}

# prepare TARGET FILE: perf.data, with 2 samples in heavy() and 1 in light(), below work().
prepare() {
	local triplet machine order offset va
	IFS=: read -r triplet machine order <<<"$1"
	thumb_bit=0
	[ "$machine" != armv7l ] || thumb_bit=1
	cp "$BATS_FILE_TMPDIR/$triplet/app" full
	cp "$BATS_FILE_TMPDIR/$triplet/$2" app
	read -r offset va < <(readelf -lW app | awk '$1 == "LOAD" && /R E/ { print $2, $3 }')
	write_perf_data ${order:+"$order"} "arch=$machine" >perf.data <<-END
		$(recorded_id app)
		comm pid=5 time=1 name=app
		mmap pid=5 time=1 start=$va size=0x10000 offset=$offset path=$PWD/app
		sample pid=5 time=7000 stack=user,$(($(start_of heavy) + 4)),$(($(start_of work) + 8))
		sample pid=5 time=8000 stack=user,$(($(start_of heavy) + 8)),$(($(start_of work) + 8))
		sample pid=5 time=9000 stack=user,$(start_of light),$(($(start_of work) + 8))
	END
}

@test "recordings of five architectures are named as perf names them" {
	for target in $TARGETS; do
		prepare "$target" app
		assert_equal "$target $(row_list perf.data)" "$target app:heavy 2 2,app:light 1 1,app:work 0 3"
		assert_equal "$target $(perf script -G -F ip,sym | awk '{ print $2 }' | paste -sd,)" \
			"$target heavy,heavy,light"
	done
}

@test "their stripped binaries are divided where the symbols were" {
	for target in $TARGETS; do
		# 32-bit Arm describes its functions in .ARM.exidx, which xref does not read.
		expected="app:unknown 3 3"
		prepare "$target" stripped
		[[ $target == arm-* ]] || expected=$(printf 'app:fn_%x %s\n' "$(start_of heavy)" "2 2" \
			"$(start_of light)" "1 1" "$(start_of work)" "0 3" | sort | paste -sd,)
		assert_equal "$target $(row_list perf.data)" "$target $expected"
	done
}

@test "their archives give the same report, with source lines from the debug file" {
	for target in $TARGETS; do
		prepare "$target" stripped
		"${target%%:*}-objcopy" --only-keep-debug full app.debug
		before=$(report perf.data --debug-dir . --by line)
		assert_contains "$before" busy.c
		xref archive --debug-dir . --out packed.tar.zst
		rm app app.debug full
		assert_equal "$(report perf.data --archive packed.tar.zst --by line)" "$before"
	done
}

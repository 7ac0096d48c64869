#!/usr/bin/env bats
# What show and hints find out about a function from the binary alone.
# The quoted $ are jq's.
# shellcheck disable=SC2016

load common

setup_file() {
	# rustup finds its toolchains through HOME.
	export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
	enter_workspace
	build_twins clues clues.c
	build_twins clues-static clues.c -static -fno-pie -no-pie
	build_twins dispatch dispatch.cc
	build_twins dispatch-fixed dispatch.cc -fno-pie -no-pie
	build_twins dispatch-packed dispatch.cc -Wl,-z,pack-relative-relocs
	build_twins dispatch-no-rtti dispatch.cc -fno-rtti
}

setup() {
	enter_workspace
	need_code_analysis
}

# show_stripped PROGRAM SYMBOL [OPTION...]
show_stripped() {
	run -0 xref -q -b "$1" show "$(address_of "$1.full" "$2")" "${@:3}"
}

@test "range and instruction addresses are those of the unstripped twin" {
	show_stripped clues main --json
	assert_json "$output" '.size == $size and .function == "fn_" + .address[2:] and .module == "target"' \
		--argjson size "$((0x$(nm -S clues.full | awk '$4 == "main" { print $2 }')))"
	assert_equal "$(jq -r '.instructions[].address' <<<"$output")" \
		"$(objdump --no-show-raw-insn --disassemble=main clues.full | sed -nE 's/^ +([0-9a-f]+):.*/0x\1/p')"
	assert_json "$output" 'all(.instructions[]; .samples == null)'
}

@test "call targets and imports are named" {
	show_stripped clues be_nice --json
	assert_json "$output" '.imports == ["getpriority"] and .hint == "~calls getpriority"'
	assert_json "$output" 'any(.instructions[]; .text | test("^call .* <getpriority>$"))'
	assert_json "$output" '[.callers[].address] == [$caller]' --arg caller "$(address_of clues.full mostly_fine)"
}

@test "an assertion gives its expression, file, line and function, also when linked statically" {
	for program in clues clues-static; do
		show_stripped $program parse_row --json
		assert_json "$output" '.references[] | select(.kind == "assertion") |
			.text == "width < 1000" and .function == "parse_row" and .line == $line and (.file | endswith("clues.c"))' \
			--argjson line "$(grep -n 'assert(width' "$PROGRAMS/clues.c" | cut -d: -f1)"
		assert_json "$output" '.hint == "~parse_row in programs/clues.c"'
	done
}

@test "a function without clues of its own is placed by its callees" {
	show_stripped clues parse_table --json
	assert_json "$output" '.hint == "~calls code from programs/clues.c"'
}

@test "a C file that an inlined callee names is not given as the function's own" {
	cc -O2 -o inlined.full -x c - <<<'
		void warn(const char *, ...);
		#line 1 "list.c"
		static inline void append(int n) { if (n < 0) warn(__FILE__, __LINE__); }
		#line 1 "parser.c"
		int main(int count, char **words) { append(count); return 0; }'
	strip -o inlined inlined.full
	show_stripped inlined main --json
	assert_json "$output" '.hint == "~has code from list.c"'
}

@test "without evidence there is no hint, and a named function needs none" {
	show_stripped clues say_nothing --json
	assert_json "$output" '.hint == null'
	run -0 xref -q -b clues.full show parse_row --json
	assert_json "$output" '.hint == null and .function == "parse_row"'
}

@test "strings in a cold part belong to its function" {
	show_stripped clues mostly_fine --json
	assert_json "$output" '.strings | index("only the cold part says this")'
}

@test "control characters in a string do not reach the terminal" {
	show_stripped clues complain
	assert_contains "$output" 'the \x1b[31mrow\x1b[0m is longer\x0athan its table'
	refute_contains "$output" $'\033'
	run -0 xref -q -b clues callees "$(address_of clues.full main)" --hints
	assert_contains "$output" '~"the \x1b[31mrow'
	show_stripped clues complain --json
	assert_json "$output" '.strings == ["the \u001b[31mrow\u001b[0m is longer\nthan its table"]'
}

@test "a virtual method names its class, however the table is relocated" {
	for program in dispatch dispatch-fixed dispatch-packed; do
		show_stripped $program _ZN6Circle4areaEl --json
		assert_json "$output" '.classes == ["Circle"] and .hint == "~method of Circle"'
	done
}

@test "a table of plain functions, or one without type information, names no class" {
	show_stripped dispatch table_step --json
	assert_json "$output" '.classes == []'
	show_stripped dispatch-no-rtti _ZN6Circle4areaEl --json
	assert_json "$output" '.classes == []'
}

@test "an inherited method is the base class's" {
	c++ -O1 -o family.full -x c++ - <<<'
		struct Base { virtual ~Base() {} virtual int pure() = 0; virtual int size(); virtual int kind(); };
		struct Heir : Base { int pure() override { return 0; } int kind() override; };
		int Base::size() { return 1; }
		int Base::kind() { return 2; }
		int Heir::kind() { return 3; }
		int main() { Base *heir = new Heir; return heir->size(); }'
	strip -o family family.full
	show_stripped family _ZN4Base4sizeEv --json
	assert_json "$output" '(.classes | sort) == ["Base", "Heir"] and .hint == "~method of Base"'
}

@test "Rust strings end at their length, and panics give their place" {
	need_program rustc
	rustc -O -o rust.full "$PROGRAMS/clues.rs"
	strip -o rust rust.full
	show_stripped rust announce --json
	assert_json "$output" '.strings | any(startswith("rows so far: ")) and
		index("first words of the greeting") and index("second words of the greeting")'
	show_stripped rust without_arguments --json
	assert_json "$output" '.strings == ["a plain message\n", "and one more after it\n",
		"a string of odd length.", "and some text to run on into"]'
	show_stripped rust look_up --json
	assert_json "$output" '.hint == "~programs/clues.rs" and [.references[].line] == [$line]' \
		--argjson line "$(grep -n 'table\[index\]' "$PROGRAMS/clues.rs" | cut -d: -f1)"
}

@test "show uses the user's own names" {
	echo "$(address_of clues.full parse_row) my_parser" >names.txt
	run -0 xref -q -b clues show "$(address_of clues.full parse_table)" --names names.txt
	assert_contains "$output" "<my_parser>"
}

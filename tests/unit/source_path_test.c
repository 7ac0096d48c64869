#include "code/source_path.h"

#include "base/memory.h"
#include "tests/support/unit.h"

#define REGISTRY "/home/a/.cargo/registry/src/index-1949cf8c6b5b557f/"

static void assert_shortened(const char *path, const char *expected)
{
	AUTO_FREE char *found = source_path_shorten(path);

	assert_string_equal(found, expected);
}

static void a_rust_file_is_named_with_its_crate(void **state)
{
	assert_shortened(REGISTRY "regex-automata-0.4.13/src/hybrid/dfa.rs",
			 "hybrid/dfa.rs (regex-automata)");
	assert_shortened(REGISTRY "sha-1-0.10.0-pre.2/src/lib.rs", "lib.rs (sha-1)");
	assert_shortened("crates/printer/src/json.rs", "json.rs (printer)");
	assert_shortened("src/main.rs", "main.rs");
}

static void a_c_file_keeps_a_directory_that_says_something(void **state)
{
	assert_shortened("/build/python/Objects/listobject.c", "Objects/listobject.c");
	assert_shortened("../src/table.c", "table.c");
	assert_shortened("./table.c", "table.c");
	assert_shortened("table.c", "table.c");
}

static void only_the_registrys_own_directories_are_dropped(void **state)
{
	assert_string_equal(source_path_in_registry(REGISTRY "memchr-2.7.6/src/lib.rs"),
			    "memchr-2.7.6/src/lib.rs");
	assert_string_equal(source_path_in_registry("/build/src/lib.rs"), "/build/src/lib.rs");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rust_file_is_named_with_its_crate),
		cmocka_unit_test(a_c_file_keeps_a_directory_that_says_something),
		cmocka_unit_test(only_the_registrys_own_directories_are_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

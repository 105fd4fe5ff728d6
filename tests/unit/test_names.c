// SPDX-License-Identifier: MIT
#include <glib.h>

#include "common/names.h"
#include "report/text/terminal.h"
#include "common/units.h"

static void expect(char *got, const char *wanted)
{
	g_assert_cmpstr(got, ==, wanted);
	g_free(got);
}

static void test_printable(void)
{
	expect(mc_printable("a\033[2J\n\177"), "a\\x1b[2J\\x0a\\x7f");
	expect(mc_printable("caf\303\251 \377\303"), "caf\303\251 \\xff\\xc3");
	expect(mc_printable("\302\233 \342\200\213"), "\\xc2\\x9b \\xe2\\x80\\x8b");
}

static void test_short_function(void)
{
	static const char *const cases[][2] = {
		{ "main", "main" },
		{ "parse.part.0.isra.0", "parse" },
		{ "void std::vector<int, std::allocator<int> >::_M_insert<int const&>(int const&)",
		  "std::vector::_M_insert" },
		{ "(anonymous namespace)::load[abi:cxx11](char const*) [clone .cold]", "load" },
		{ "main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()" },
		{ "A::f() const::{lambda()#2}::operator()() const",
		  "A::f::{lambda#2}::operator()" },
		{ "std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<" },
		{ "operator new[](unsigned long)", "operator new[]" },
		{ "A<B>::operator bool() const", "A::operator bool" },
		{ "A<&B::operator-> >::operator>(A const&) &&", "A::operator>" },
		{ "decltype ({parm#1}->x) get<((1)>(2))>(T)", "get" },
		{ "cooperator<int>(int)", "cooperator" },
		{ "<T as core::Clone>::clone", "<T as core::Clone>::clone" },
		{ "std::operator+<char, std::allocator<char> >(A<B<char> > const&)",
		  "std::operator+" },
		{ "std::operator==<A<int> >(A<int>)", "std::operator==" },
		{ "A::operator<=><int>(int)", "A::operator<=>" },
		{ "A::operator><B<int> >(int)", "A::operator>" },
		{ "operator\"\" _km(unsigned long long)", "operator\"\" _km" },
		{ "core::ptr::const_ptr::<impl *const T>::copy", "core::ptr::const_ptr::copy" },
		{ "core::ptr::drop_in_place::<fn(u8) -> u8>", "core::ptr::drop_in_place" },
		{ "f<int>(int) or f<long>(long) or g()", "f or g" },
		{ "never<closed", "never<closed" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		expect(mc_short_function(cases[i][0]), cases[i][1]);
}

static void test_any_bytes(void)
{
	static const char *const pieces[] = {
		"operator",	"<",	    ">",    "(",  ")", "[",	" ", "\033",
		"\344\270\255", "\314\201", "\344", "::", "a", " const"
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t round = 0; round < 20000; round++) {
		g_autoptr(GString) name = g_string_new(NULL);
		g_autofree char *bare = NULL, *shown = NULL, *cut = NULL;

		for (int left = g_rand_int_range(random, 0, 12); left; left--)
			g_string_append(name, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
		bare = mc_short_function(name->str);
		shown = mc_printable(bare);
		cut = mc_elide_name(shown, round % 20);
		g_assert_true(g_utf8_validate(cut, -1, NULL));
		g_assert_null(strchr(cut, '\033'));
		g_assert_cmpuint(mc_text_width(cut), <=, round % 20);
	}
}

static void test_outer_scopes_go_first(void)
{
	static const struct {
		size_t width;
		const char *shown;
	} cases[] = {
		{ 32, "owner: engine::heap::Space::grow" },
		{ 31, "owner: ..heap::Space::grow" },
		{ 20, "owner: ..Space::grow" },
		{ 13, "owner: ..grow" },
		{ 11, "own..::grow" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *shown = mc_elide_name(cases[0].shown, cases[i].width);

		g_assert_cmpstr(shown, ==, cases[i].shown);
	}
}

static void test_units(void)
{
	g_assert_cmpstr(mc_count(UINT64_MAX).text, ==, "18,446,744,073,709,551,615");
	g_assert_cmpstr(mc_bytes(1023).text, ==, "1023 B");
	g_assert_cmpstr(mc_bytes((1 << 20) - 1).text, ==, "1.0 MiB");
	g_assert_cmpstr(mc_bytes(UINT64_MAX).text, ==, "16.0 EiB");
	g_assert_cmpstr(mc_size(16384).text, ==, "16 KiB");
	g_assert_cmpstr(mc_duration(999).text, ==, "999 ns");
	g_assert_cmpstr(mc_duration(999600).text, ==, "1.0 ms");
	g_assert_cmpstr(mc_duration(11490000).text, ==, "11 ms");
	g_assert_cmpstr(mc_duration(11500000).text, ==, "12 ms");
	g_assert_cmpstr(mc_percent(1, 0).text, ==, "0.0%");
}

static char *table_at(size_t width)
{
	g_autoptr(mc_table) table = mc_table_new("rleo");
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	struct mc_terminal terminal = mc_terminal_for(out, width, NULL);

	mc_table_add(table, MC_BOLD, "100");
	mc_table_add(table, MC_PLAIN, "");
	mc_table_add(table, MC_NAME, "a_long_function");
	mc_table_add(table, MC_DIM, "via helper");
	mc_table_add(table, MC_PLAIN, "1");
	mc_table_end_line(table);
	mc_table_print(table, &terminal);
	fclose(out);
	return text;
}

static void test_table(void)
{
	expect(table_at(0), "  100  a_long_function  via helper\n    1\n");
	expect(table_at(25), "  100  a_long_function\n    1\n");
	expect(table_at(18), "  100  a_l..nction\n    1\n");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/names/outer-scopes", test_outer_scopes_go_first);
	g_test_add_func("/names/printable", test_printable);
	g_test_add_func("/names/short-function", test_short_function);
	g_test_add_func("/names/any-bytes", test_any_bytes);
	g_test_add_func("/units", test_units);
	g_test_add_func("/table", test_table);
	return g_test_run();
}

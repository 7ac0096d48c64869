/* Runs each library's work in turn, unloading it first, so that all get the same addresses. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*const *work)(void) = library ? dlsym(library, "plugin_work") : NULL;

		if (!work)
			return 1;
		printf("%p\n", (const void *)work);
		(*work)();
		dlclose(library);
	}
	return 0;
}

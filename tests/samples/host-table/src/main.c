#include <stdio.h>
#include <stdlib.h>

#include "hosts.h"

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
	if (!file || fseek(file, 0, SEEK_END) != 0)
		return 2;
	size_t size = (size_t)ftell(file);
	char *data = calloc(size + 1, 1);
	rewind(file);
	size = fread(data, 1, size, file);
	fclose(file);

	struct host_table table = {0};
	int status = -hosts_load(&table, data);
	for (int i = 0; i < table.count; i++)
		printf("%08lx %s\n", table.addresses[i], table.names[i]);
	hosts_release(&table);
	free(data);
	return status;
}

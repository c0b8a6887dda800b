#include "hosts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int parse_address(const char *text, unsigned long *address)
{
	unsigned part[4];

	if (sscanf(text, "%3u.%3u.%3u.%3u", part, part + 1, part + 2, part + 3) != 4)
		return -EINVAL;
	*address = 0;
	for (int i = 0; i < 4; i++) {
		if (part[i] > 255)
			return -ERANGE;
		*address = *address << 8 | part[i];
	}
	return 0;
}

static int add_host(struct host_table *table, const char *line)
{
	size_t len = strcspn(line, " \n");
	unsigned long address;
	char *name;
	int err;

	name = strndup(line, len);
	if (!name)
		return -ENOMEM;
	if (table->count == MAX_HOSTS) {
		free(name);
		return -ENOSPC;
	}
	err = parse_address(line + len, &address);
	if (err)
		return err;
	table->names[table->count] = name;
	table->addresses[table->count++] = address;
	return 0;
}

int hosts_load(struct host_table *table, const char *text)
{
	int err = 0;

	while (*text && !err) {
		if (*text != '#' && *text != '\n')
			err = add_host(table, text);
		text += strcspn(text, "\n");
		text += *text == '\n';
	}
	return err;
}

void hosts_release(struct host_table *table)
{
	while (table->count)
		free(table->names[--table->count]);
}

#define MAX_HOSTS 8

struct host_table {
	int count;
	char *names[MAX_HOSTS];
	unsigned long addresses[MAX_HOSTS];
};

int hosts_load(struct host_table *table, const char *text);
void hosts_release(struct host_table *table);

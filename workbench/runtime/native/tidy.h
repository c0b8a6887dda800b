/* Puts the tree and the temporary folders back as they were, after each run.
 * The kernel says which folders have changed, so a run that writes nothing costs one system call. Where it will not
 * watch a folder, that folder is looked through every time. */
#include <dirent.h>
#include <sys/inotify.h>

enum { CHANGE = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE, KEPT_BYTES = 64 << 20 };

struct entry {
    char *name;
    struct stat made;
    char *contents; /* of a file that runs are known to write into */
    int of_server;  /* the shell line made it before it started the program that now serves */
};

struct folder {
    char *path;
    mode_t mode;
    dev_t device;
    int watch, changed, of_server;
    struct entry *entries; /* by name */
    size_t count;
};

static struct folder **folders; /* each before those inside it; the tree's root is the first */
static size_t folder_count;
static int changes = -1, server_has_files, server_is_stale;
static const char *input_name, *own_folder, *rewritten;
static char spoiled[1 << 16]; /* what could not be put back, a name on each line */
static size_t spoiled_size;

static char *joined(const char *folder, const char *name)
{
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        exit(1);
    return path;
}

static int is_at(const char *path, const struct folder *folder, const char *name)
{
    size_t length = strlen(folder->path);
    return !strncmp(path, folder->path, length) && path[length] == '/' && !strcmp(path + length + 1, name);
}

/* The input and the runner's own files change in every run. */
static int is_ours(const struct folder *folder, const char *name)
{
    return !strcmp(name, ".") || !strcmp(name, "..") || is_at(input_name, folder, name) || is_at(own_folder, folder, name);
}

static int by_name(const void *one, const void *other) { return strcmp(*(char *const *)one, *(char *const *)other); }

static int is_known(const struct folder *folder, size_t count, const char *name)
{
    return is_ours(folder, name) || (count && bsearch(&name, folder->entries, count, sizeof *folder->entries, by_name));
}

static char *contents_if_rewritten(const char *path, const struct stat *made)
{
    char *line;
    if (!S_ISREG(made->st_mode) || made->st_size > KEPT_BYTES || asprintf(&line, "\n%s\n", path + 2) < 0)
        return NULL;
    char *contents = *path == '.' && strstr(rewritten, line) ? malloc(made->st_size + 1) : NULL;
    free(line);
    if (contents) {
        int fd = open(path, O_RDONLY);
        if (read(fd, contents, made->st_size) != made->st_size)
            contents = NULL;
        close(fd);
    }
    return contents;
}

static void note_folder(const char *path, int of_server);

/* Takes what is in the folder and not yet known to belong there. */
static void note_entries(struct folder *folder, int of_server)
{
    DIR *listing = opendir(folder->path);
    size_t known = folder->count;
    for (struct dirent *found; listing && (found = readdir(listing));) {
        struct entry entry = {.of_server = of_server};
        if (is_known(folder, known, found->d_name) || fstatat(dirfd(listing), found->d_name, &entry.made, AT_SYMLINK_NOFOLLOW))
            continue;
        char *path = joined(folder->path, found->d_name);
        entry.name = strdup(found->d_name);
        entry.contents = *rewritten ? contents_if_rewritten(path, &entry.made) : NULL;
        folder->entries = realloc(folder->entries, (folder->count + 1) * sizeof entry);
        folder->entries[folder->count++] = entry;
        server_has_files |= of_server;
        if (S_ISDIR(entry.made.st_mode) && entry.made.st_dev == folder->device) /* installed packages are mounted */
            note_folder(path, of_server);
        free(path);
    }
    if (listing)
        closedir(listing);
    qsort(folder->entries, folder->count, sizeof *folder->entries, by_name);
}

static void note_folder(const char *path, int of_server)
{
    struct stat found;
    if (stat(path, &found))
        return;
    struct folder *folder = calloc(1, sizeof *folder);
    *folder = (struct folder){strdup(path), found.st_mode, found.st_dev, inotify_add_watch(changes, path, CHANGE), 0, of_server};
    folders = realloc(folders, (folder_count + 1) * sizeof *folders);
    folders[folder_count++] = folder;
    note_entries(folder, of_server);
}

static void read_changes(void)
{
    static char block[1 << 16] __attribute__((aligned(8)));
    for (ssize_t size; (size = read(changes, block, sizeof block)) > 0;)
        for (char *at = block; at < block + size; at += sizeof(struct inotify_event) + ((struct inotify_event *)at)->len) {
            struct inotify_event *event = (struct inotify_event *)at;
            for (size_t i = 0; i < folder_count; i++)
                if (event->mask & IN_Q_OVERFLOW)
                    folders[i]->changed = 1;
                else if (folders[i]->watch == event->wd) {
                    folders[i]->changed |= !event->len || !is_ours(folders[i], event->name);
                    break;
                }
        }
}

static int is_as_made(const char *path, const struct stat *made)
{
    struct stat found;
    if (lstat(path, &found) || found.st_ino != made->st_ino || (found.st_mode ^ made->st_mode) & S_IFMT)
        return 0;
    return S_ISDIR(found.st_mode)
        || (found.st_mode == made->st_mode && found.st_size == made->st_size
            && found.st_mtim.tv_sec == made->st_mtim.tv_sec && found.st_mtim.tv_nsec == made->st_mtim.tv_nsec);
}

/* Also a folder that nobody may enter, as an archive can leave. */
static void remove_all(int parent, const char *name)
{
    if (!unlinkat(parent, name, 0) || errno != EISDIR)
        return;
    fchmodat(parent, name, S_IRWXU, 0);
    DIR *listing = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    for (struct dirent *found; listing && (found = readdir(listing));)
        if (strcmp(found->d_name, ".") && strcmp(found->d_name, ".."))
            remove_all(dirfd(listing), found->d_name);
    if (listing)
        closedir(listing);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static int write_back(const char *path, struct entry *entry)
{
    remove_all(AT_FDCWD, path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int whole = write(fd, entry->contents, entry->made.st_size) == entry->made.st_size && !fchmod(fd, entry->made.st_mode)
        && !futimens(fd, (struct timespec[]){entry->made.st_atim, entry->made.st_mtim}) && !fstat(fd, &entry->made);
    close(fd);
    return whole;
}

static void spoil(const char *path)
{
    if (spoiled_size + strlen(path) + 2 < sizeof spoiled)
        spoiled_size += sprintf(spoiled + spoiled_size, "%s\n", *path == '.' ? path + 2 : path);
}

static void put_back(struct folder *folder)
{
    struct stat found;
    if (lstat(folder->path, &found) || !S_ISDIR(found.st_mode))
        return; /* the folder around it has said so */
    if (found.st_mode != folder->mode)
        chmod(folder->path, folder->mode);
    DIR *listing = opendir(folder->path);
    for (struct dirent *one; listing && (one = readdir(listing));)
        if (!is_known(folder, folder->count, one->d_name))
            remove_all(dirfd(listing), one->d_name);
    if (listing)
        closedir(listing);
    for (struct entry *entry = folder->entries; entry < folder->entries + folder->count; entry++) {
        char *path = joined(folder->path, entry->name);
        if (is_as_made(path, &entry->made))
            ;
        else if (entry->of_server)
            server_is_stale = 1;
        else if (!entry->contents || !write_back(path, entry))
            spoil(path);
        free(path);
    }
}

static void tidy(void)
{
    read_changes();
    for (size_t i = 0; i < folder_count; i++)
        if (folders[i]->changed || folders[i]->watch < 0) {
            put_back(folders[i]);
            folders[i]->changed = 0;
        }
}

/* What the shell line has made before the program started, such as a folder for its output, is there for each run
 * that the program serves. It cannot serve if the line has changed one of the tree's own files. */
static int adopt_server_files(void)
{
    int can_serve = 1;
    read_changes();
    for (size_t i = 0, count = folder_count; i < count; i++) {
        struct folder *folder = folders[i];
        if (!folder->changed && folder->watch >= 0)
            continue;
        for (struct entry *entry = folder->entries; entry < folder->entries + folder->count; entry++) {
            char *path = joined(folder->path, entry->name);
            can_serve &= is_as_made(path, &entry->made);
            free(path);
        }
        note_entries(folder, 1);
    }
    return can_serve;
}

static void drop_server_files(void)
{
    size_t folders_left = 0;
    for (size_t i = 0; i < folder_count; i++) {
        struct folder *folder = folders[i];
        size_t left = 0;
        for (size_t at = 0; at < folder->count; at++)
            if (!folder->entries[at].of_server)
                folder->entries[left++] = folder->entries[at];
        folder->changed |= left < folder->count;
        folder->count = left;
        if (!folder->of_server)
            folders[folders_left++] = folder;
    }
    folder_count = folders_left;
    server_has_files = server_is_stale = 0;
    tidy();
}

/* The tree is the current folder, and WB_CASE the input's path in it. WB_TEMPORARY has the other folders to tidy,
 * and WB_REWRITTEN the files to keep in memory. */
static void start_tidying(void)
{
    input_name = joined(".", getenv("WB_CASE"));
    own_folder = getenv("WB_FOLDER");
    rewritten = getenv("WB_REWRITTEN");
    changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    note_folder(".", 0);
    char *others = strdup(getenv("WB_TEMPORARY"));
    for (char *path; (path = strsep(&others, "\n"));) {
        mkdir(path, 0700);
        note_folder(path, 0);
    }
}

/*
 * The native caller: finds the home, sends the command line to its owner and prints the answer.
 *
 * It knows no verb. In any case but the plain one, it replaces itself with the Node caller, which
 * takes over the connection too. A reply stays on the socket until it is known to be a plain one,
 * so the Node caller reads what this program did not understand. See docs/reference/native-caller.md.
 *
 * The build defines BUILT and VERSION as string literals; see board/client/native.ts.
 */
#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <sys/auxv.h>
#endif

enum {
    /* A busy owner says `alive` twice a second. After this long, Node does the waiting. */
    PATIENCE_MS = 1000,
    FOREVER = -1,
    MAX_LINE_BYTES = 64 * 1024,
    /* As in board/contract/protocol.ts. */
    MAX_INPUT_BYTES = 3 * 1024 * 1024,
    EXIT_FAULT = 3,
};

typedef char Path[PATH_MAX];

/* How far the call has come, which is what a hand-over has to pass on. */
static struct {
    char **argv;
    Path package, cwd;
    /* False if the package has been built again without this program. */
    bool is_current;
    const char *root;
    /* The home as it was found, and its real path. */
    Path found, home;
    bool is_named;
    char id[33];
    int socket;
    /* Whether the owner has a whole request whose reply is still unread. */
    bool awaits_reply;
    /* Whether it has had a whole request, and has not said that it did nothing. */
    bool may_have_run;
    char *input;
    size_t input_size;
    /* Why the answer could not be printed, and its exit code. */
    int print_errno, code;
} call;

static _Noreturn void die(int code, const char *what)
{
    fprintf(stderr, "error: %s: %s.\n", what, strerror(errno));
    exit(code);
}

/* The variable's value, or NULL if it is unset or empty. */
static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool equals(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* ---- Writing JSON ---- */

/* Bytes that are not UTF-8 pass as they are. The owner replaces them as Node does in arguments. */
static void put_string(FILE *out, const char *text)
{
    putc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\') fprintf(out, "\\u%04x", *at);
        else putc(*at, out);
    }
    putc('"', out);
}

/* Writes a member and the comma after it, or nothing for NULL. */
static void put_member(FILE *out, const char *key, const char *value)
{
    if (!value) return;
    fprintf(out, "\"%s\":", key);
    put_string(out, value);
    putc(',', out);
}

static void put_base64(FILE *out, const char *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < size ? (unsigned char)bytes[i] : 0U);
        for (size_t i = 0; i < 4; i++)
            putc(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
}

static const char *boolean(bool value)
{
    return value ? "true" : "false";
}

/* ---- Handing over ---- */

/* Makes standard input give the bytes that were read from it once more. */
static bool restore_input(void)
{
    FILE *copy = tmpfile();
    return copy && fwrite(call.input, 1, call.input_size, copy) == call.input_size &&
           fflush(copy) == 0 && dup2(fileno(copy), STDIN_FILENO) >= 0 && fclose(copy) == 0 &&
           lseek(STDIN_FILENO, 0, SEEK_SET) == 0;
}

/* Sets the variable that board/client/hand-over.ts reads. */
static bool describe_call(void)
{
    if (!call.is_current) return true;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) return false;
    putc('{', out);
    put_member(out, "id", *call.id ? call.id : NULL);
    put_member(out, "cwd", call.cwd);
    put_member(out, "root", call.root);
    put_member(out, "home", call.home);
    fprintf(out, "\"isNamed\":%s,", boolean(call.is_named));
    fprintf(out, "\"mayHaveRun\":%s,", boolean(call.may_have_run));
    if (call.awaits_reply) fprintf(out, "\"socket\":%d,", call.socket);
    fprintf(out, "\"printErrno\":%d,\"code\":%d}", call.print_errno, call.code);
    bool is_set = fclose(out) == 0 && setenv("SUPERCODE_HAND_OVER", text, 1) == 0;
    free(text);
    return is_set;
}

static _Noreturn void hand_over(void)
{
    if (call.socket > 0 && !call.awaits_reply) close(call.socket);
    size_t count = 0;
    while (call.argv[count]) count++;
    char **argv = calloc(count + 3, sizeof *argv);
    if (!argv || !describe_call() || (call.input && !call.print_errno && !restore_input()))
        die(EXIT_FAULT, "the call could not be passed to Node, so whether it took effect is unknown");

    char script[sizeof call.package + sizeof "/dist/supercode.cjs"];
    snprintf(script, sizeof script, "%s/dist/supercode.cjs", call.package);
    argv[0] = setting("SUPERCODE_NODE") ? getenv("SUPERCODE_NODE") : "node";
    argv[1] = script;
    memcpy(argv + 2, call.argv, count * sizeof *argv);
    execvp(argv[0], argv);
    if (call.may_have_run)
        die(EXIT_FAULT, "Node could not be started, so whether the call took effect is unknown");
    die(errno == ENOENT ? 127 : 126, "this call needs Node, which could not be started");
}

static void require(bool is_plain)
{
    if (!is_plain) hand_over();
}

/* ---- Finding the home, as board/home/paths.ts and repository.ts do ---- */

/* Cuts off the last name. Returns false at the root. */
static bool go_up(Path path)
{
    if (equals(path, "/")) return false;
    char *slash = strrchr(path, '/');
    slash[slash == path] = '\0';
    return true;
}

/* As Node's `path.resolve`, which follows no link. `out` may be `base`. */
static char *resolve(Path out, const char *base, const char *path)
{
    if (*path == '/') base = "/";
    memmove(out, base, strlen(base) + 1);
    for (size_t size; *path; path += size + (path[size] == '/')) {
        size = strcspn(path, "/");
        if (size == 2 && strncmp(path, "..", 2) == 0) {
            go_up(out);
        } else if (size > 1 || (size == 1 && *path != '.')) {
            size_t end = equals(out, "/") ? 0 : strlen(out);
            require(end + 1 + size < PATH_MAX);
            out[end++] = '/';
            memcpy(out + end, path, size);
            out[end + size] = '\0';
        }
    }
    return out;
}

static bool has(const char *folder, const char *name)
{
    Path path;
    return access(resolve(path, folder, name), F_OK) == 0;
}

/* Finds the nearest folder that has this name in it, from the current one up. */
static bool find_up(Path folder, const char *name)
{
    strcpy(folder, call.cwd);
    while (!has(folder, name))
        if (!go_up(folder)) return false;
    return true;
}

/* Reads a file of one line, with nothing at its ends that JavaScript's `trim` might remove. */
static const char *read_line(Path text, const char *folder, const char *name, const char *prefix)
{
    int file = open(resolve(text, folder, name), O_RDONLY | O_CLOEXEC);
    require(file >= 0);
    ssize_t size = read(file, text, PATH_MAX);
    close(file);
    require(size > 0 && size < PATH_MAX && !memchr(text, '\0', (size_t)size));
    if (text[size - 1] == '\n') size--;
    text[size] = '\0';
    require(strncmp(text, prefix, strlen(prefix)) == 0);
    const char *line = text + strlen(prefix);
    require(*line > ' ' && *line <= '~' && text[size - 1] > ' ' && text[size - 1] <= '~');
    return line;
}

/* Finds the main checkout, if the current folder is in a linked worktree of it. */
static bool find_main_checkout(Path folder)
{
    Path top, text;
    struct stat marker;
    if (!find_up(top, ".git")) return false;
    require(stat(resolve(folder, top, ".git"), &marker) == 0);
    if (S_ISDIR(marker.st_mode)) return false;
    resolve(folder, top, read_line(text, top, ".git", "gitdir: "));
    if (!has(folder, "commondir")) return false;
    resolve(folder, folder, read_line(text, folder, "commondir", ""));
    return equals(strrchr(folder, '/'), "/.git") && go_up(folder) && !equals(folder, top);
}

/* Only a guess, since the word may be another flag's value. The owner checks it. */
static const char *guess_root(void)
{
    const char *root = NULL;
    for (char **word = call.argv; *word && !equals(*word, "--"); word++) {
        if (equals(*word, "--root")) root = word[1];
        else if (strncmp(*word, "--root=", 7) == 0) root = *word + 7;
    }
    return root;
}

static void find_home(void)
{
    require(getcwd(call.cwd, sizeof call.cwd) && *call.cwd == '/');
    call.root = guess_root();
    const char *named = call.root ? call.root : setting("SUPERCODE_HOME");
    char *found = call.found;
    call.is_named = named != NULL;
    if (named) {
        require(*named != '\0');
        resolve(found, call.cwd, named);
    } else if ((find_main_checkout(found) && has(found, ".supercode")) ||
               find_up(found, ".supercode")) {
        resolve(found, found, ".supercode");
    } else if (setting("XDG_CONFIG_HOME")) {
        resolve(found, resolve(found, call.cwd, getenv("XDG_CONFIG_HOME")), "supercode");
    } else {
        const char *user = getenv("HOME");
        resolve(found, resolve(found, call.cwd, user ? user : "/"), ".config/supercode");
    }
    Path real;
    require(realpath(found, real) && (has(real, "kanban") || has(real, "kanban.db")));
    strcpy(call.home, real);
}

/* A worker's run id is valid only in the home that dispatched the worker. */
static const char *own_run(void)
{
    const char *run = setting("SUPERCODE_RUN"), *home = setting("SUPERCODE_HOME");
    Path given, real;
    if (!run || !home) return run;
    return realpath(resolve(given, call.cwd, home), real) && equals(real, call.home) ? run : NULL;
}

/* This program is <package>/native/supercode, wherever the package has been moved to. */
static void find_package(void)
{
#ifdef __APPLE__
    Path self;
    uint32_t size = sizeof self;
    bool is_known = _NSGetExecutablePath(self, &size) == 0;
#else
    const char *self = (const char *)getauxval(AT_EXECFN);
    bool is_known = self != NULL;
#endif
    if (!is_known || !realpath(self, call.package))
        die(EXIT_FAULT, "supercode cannot find where it is installed");
    go_up(call.package);
    go_up(call.package);
}

/* ---- Reading and writing ---- */

/* After a failed read or write: whether to try it again, once the descriptor is ready. */
static bool may_retry(int fd, short event, int timeout_ms)
{
    if (errno != EAGAIN) return errno == EINTR;
    struct pollfd wanted = {.fd = fd, .events = event};
    int ready = poll(&wanted, 1, timeout_ms);
    return ready > 0 || (ready < 0 && errno == EINTR);
}

static bool write_all(int fd, const char *bytes, size_t size, int timeout_ms)
{
    for (size_t at = 0; at < size;) {
        ssize_t written = write(fd, bytes + at, size - at);
        if (written >= 0) at += (size_t)written;
        else if (!may_retry(fd, POLLOUT, timeout_ms)) return false;
    }
    return true;
}

/* Reads until `bytes` is full or the input ends, and counts in `*size`. False on an error. */
static bool read_all(int fd, char *bytes, size_t room, size_t *size, int timeout_ms)
{
    for (*size = 0; *size < room;) {
        ssize_t got = read(fd, bytes + *size, room - *size);
        if (got == 0) break;
        if (got > 0) *size += (size_t)got;
        else if (!may_retry(fd, POLLIN, timeout_ms)) return false;
    }
    return true;
}

/* ---- The request ---- */

static void connect_to_owner(void)
{
    char folder[32];
    struct stat stats;
    snprintf(folder, sizeof folder, "/tmp/supercode-%u", (unsigned)getuid());
    require(lstat(folder, &stats) == 0 && S_ISDIR(stats.st_mode) && stats.st_uid == getuid() &&
            (stats.st_mode & 077) == 0);

    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (const char *at = call.home; *at; at++) hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/%016" PRIx64 ".sock", folder, hash);
    call.socket = socket(AF_UNIX, SOCK_STREAM, 0);
    require(call.socket >= 0 && fcntl(call.socket, F_SETFL, O_NONBLOCK) == 0 &&
            connect(call.socket, (struct sockaddr *)&address, sizeof address) == 0);
}

static void choose_id(void)
{
    uint64_t bits[2];
    require(getentropy(bits, sizeof bits) == 0);
    snprintf(call.id, sizeof call.id, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
}

/* As `describeTerminal` in board/client/stdio.ts. */
static void put_terminal(FILE *out)
{
    const char *given = setting("COLUMNS"), *term = setting("TERM");
    require(!given || (strlen(given) <= 4 && !given[strspn(given, "0123456789")]));
    int columns = given ? atoi(given) : 0;
    bool is_terminal = isatty(STDOUT_FILENO);
    bool can_draw = is_terminal && !(term && equals(term, "dumb"));
    fprintf(out, "{\"interactive\":%s,\"color\":%s,", boolean(is_terminal && isatty(STDIN_FILENO)),
            boolean(can_draw && !setting("NO_COLOR")));
    if (is_terminal) {
        struct winsize window;
        require(ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0);
        columns = window.ws_col ? window.ws_col : columns ? columns : 80;
        if (can_draw) fprintf(out, "\"rows\":%d,", window.ws_row ? window.ws_row : 24);
    }
    if (columns) fprintf(out, "\"columns\":%d}", columns);
    else fputs("\"columns\":null}", out);
}

/* Sends what board/owner/native-requests.ts reads. */
static void send_request(void)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    require(out != NULL);
    /* An older owner must not exit for this request, since a call such as `--help` starts no other. */
    fputs("{\"version\":{\"release\":\"0.0.0\",\"built\":0,\"protocol\":0},", out);
    fprintf(out, "\"namedHome\":%s,", boolean(call.is_named));
    put_member(out, "id", call.id);
    put_member(out, "cwd", call.cwd);
    put_member(out, "run", own_run());
    put_member(out, "board", setting("SUPERCODE_BOARD"));
    put_member(out, "actor", setting("SUPERCODE_ACTOR"));
    put_member(out, "zone", getenv("TZ"));
    fprintf(out, "\"native\":{\"version\":%s,", VERSION);
    put_member(out, "home", call.found);
    put_member(out, "root", call.root);
    fputs("\"call\":{\"argv\":[", out);
    for (char **word = call.argv; *word; word++) {
        if (word != call.argv) putc(',', out);
        put_string(out, *word);
    }
    fputs("],\"terminal\":", out);
    put_terminal(out);
    if (call.input) {
        fputs(",\"stdin\":\"", out);
        put_base64(out, call.input, call.input_size);
        putc('"', out);
    }
    fputs("}}}\n", out);
    require(!ferror(out) && fclose(out) == 0);
    call.may_have_run = call.awaits_reply = write_all(call.socket, text, size, PATIENCE_MS);
    free(text);
    require(call.awaits_reply);
}

static void read_input(size_t up_to)
{
    call.input = malloc(up_to);
    require(call.input != NULL);
    if (read_all(STDIN_FILENO, call.input, up_to, &call.input_size, FOREVER)) return;
    if (call.input_size > 0) die(EXIT_FAULT, "standard input could not be read, so nothing was done");
    free(call.input);
    call.input = NULL;
    hand_over();
}

/* ---- The reply ---- */

/* The members of a plain `Reply` of board/contract/protocol.ts. Any other is for Node. */
struct reply {
    const char *type, *id, *errors;
    size_t code, bytes, up_to;
    size_t line_size;
};

static bool skip(char **at, const char *text)
{
    if (strncmp(*at, text, strlen(text)) != 0) return false;
    *at += strlen(text);
    return true;
}

/* Unescapes a string where it stands. The owner's text has no other control characters. */
static const char *parse_string(char **at)
{
    require(skip(at, "\""));
    char *start = *at, *end = start;
    while (!skip(at, "\"")) {
        if (skip(at, "\\n")) *end++ = '\n';
        else if (skip(at, "\\t")) *end++ = '\t';
        else if (skip(at, "\\\"")) *end++ = '"';
        else if (skip(at, "\\\\")) *end++ = '\\';
        else if (**at == '\\' || (unsigned char)**at < ' ') hand_over();
        else *end++ = *(*at)++;
    }
    *end = '\0';
    return start;
}

static size_t parse_count(char **at)
{
    size_t digits = strspn(*at, "0123456789");
    require(digits == 1 || (digits > 1 && digits <= 9 && **at != '0'));
    return strtoul(*at, at, 10);
}

/* Notes it at once, since the rest of the reply may be for Node. */
static const char *parse_type(char **at)
{
    const char *type = parse_string(at);
    if (equals(type, "error") || equals(type, "leaving") || equals(type, "need_stdin"))
        call.may_have_run = false;
    return type;
}

static struct reply parse_reply(char *at)
{
    struct reply reply = {.type = "", .id = "", .code = SIZE_MAX, .up_to = MAX_INPUT_BYTES};
    require(skip(&at, "{"));
    do {
        if (skip(&at, "\"type\":")) reply.type = parse_type(&at);
        else if (skip(&at, "\"id\":")) reply.id = parse_string(&at);
        else if (skip(&at, "\"stderr\":")) reply.errors = parse_string(&at);
        else if (skip(&at, "\"code\":")) reply.code = parse_count(&at);
        else if (skip(&at, "\"bytes\":")) reply.bytes = parse_count(&at);
        else if (skip(&at, "\"upTo\":")) reply.up_to = parse_count(&at);
        else require(skip(&at, "\"usesPager\":false"));
    } while (skip(&at, ","));
    require(skip(&at, "}\n"));
    return reply;
}

/* Parses the next reply's line, and leaves it on the socket. */
static struct reply peek_reply(void)
{
    static char line[MAX_LINE_BYTES + 1];
    ssize_t size;
    while ((size = recv(call.socket, line, MAX_LINE_BYTES, MSG_PEEK)) < 0)
        require(may_retry(call.socket, POLLIN, PATIENCE_MS));
    char *end = memchr(line, '\n', (size_t)size);
    require(end != NULL);
    *++end = '\0';
    struct reply reply = parse_reply(line);
    reply.line_size = (size_t)(end - line);
    return reply;
}

/* Takes a reply off the socket, and returns its payload, which lasts until the next one. */
static const char *take_reply(const struct reply *reply)
{
    static char *frame;
    size_t wanted = reply->line_size + reply->bytes, size;
    free(frame);
    frame = malloc(wanted);
    require(frame != NULL);
    call.awaits_reply = false;
    require(read_all(call.socket, frame, wanted, &size, PATIENCE_MS) && size == wanted);
    return frame + reply->line_size;
}

static int print_answer(const struct reply *reply)
{
    require(reply->errors && reply->code <= 255);
    const char *output = take_reply(reply);
    call.code = (int)reply->code;
    /* A reader such as `head` may leave early, which is no failure. */
    if (!write_all(STDOUT_FILENO, output, reply->bytes, FOREVER) && errno != EPIPE)
        call.print_errno = errno;
    /* A failure here has nowhere to be reported, and the exit code must still be the call's. */
    write_all(STDERR_FILENO, reply->errors, strlen(reply->errors), FOREVER);
    require(call.print_errno == 0);
    return call.code;
}

int main(int argc, char **argv)
{
    /* As Node sets them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGINT, SIG_DFL);
    call.argv = argv + (argc > 0);
    find_package();
    Path text;
    call.is_current = equals(read_line(text, call.package, "dist/built", ""), BUILT);
    require(call.is_current);
    /* The socket would take the number of a closed stream, and get its output. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) require(fcntl(fd, F_GETFD) >= 0);

    find_home();
    connect_to_owner();
    choose_id();
    send_request();
    for (;;) {
        struct reply reply = peek_reply();
        if (equals(reply.type, "alive")) {
            take_reply(&reply);
            call.awaits_reply = true;
            continue;
        }
        require(equals(reply.id, call.id));
        if (equals(reply.type, "printed")) return print_answer(&reply);
        require(equals(reply.type, "need_stdin") && !call.input);
        take_reply(&reply);
        read_input(reply.up_to);
        send_request();
    }
}

#include "postgres.h"

#include <dlfcn.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "storage/fd.h"
#include "storage/ipc.h"

#include "pg/settings.h"
#include "pg/worker_process.h"
#include "worker/protocol.h"

static struct {
    pid_t pid; /* 0 if there is no worker */
    int socket;
    int memory_kb;
} worker;

static void release_worker(void)
{
    close(worker.socket);
    ReleaseExternalFD();
    worker.pid = 0;
}

int worker_stop(void)
{
    int status = 0;

    if (worker.pid == 0)
        return status;
    kill(worker.pid, SIGKILL);
    while (waitpid(worker.pid, &status, 0) < 0 && errno == EINTR)
        ;
    release_worker();
    return status;
}

static void stop_at_exit(int code, Datum unused)
{
    worker_stop();
}

/* The program is installed beside this module, wherever that was loaded from. */
static char *program_path(void)
{
    Dl_info module;

    if (dladdr(&worker, &module) == 0)
        elog(ERROR, "could not find the path of the pg_shapesearch module");

    char *folder = pstrdup(module.dli_fname);

    get_parent_directory(folder);
    return psprintf("%s/%s", folder, WORKER_PROGRAM);
}

/* The server's environment can hold secrets, so the worker gets only what its libraries need. */
static void make_environment(char *environment[4])
{
    static const char *const inherited[] = {"LD_LIBRARY_PATH", "OPENBLAS_CORETYPE"};

    *environment++ = "OPENBLAS_NUM_THREADS=1";
    for (size_t i = 0; i < lengthof(inherited); i++) {
        const char *value = getenv(inherited[i]);

        if (value)
            *environment++ = psprintf("%s=%s", inherited[i], value);
    }
    *environment = NULL;
}

/* Returns 0 or an error number. */
static int spawn(char **arguments, char **environment, int socket, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t all, none;

    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    /* Its own process group, because a cancel request signals the whole of the backend's. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&files);

    int error = posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);

    if (error == 0)
        error = posix_spawn(pid, arguments[0], &files, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static void start_worker(void)
{
    static bool stops_at_exit;
    char *arguments[] = {program_path(), psprintf("%zu", (size_t)worker_memory_kb * 1024), NULL};
    char *environment[4];
    int ends[2];
    pid_t pid = 0;

    make_environment(environment);
    if (!stops_at_exit)
        on_proc_exit(stop_at_exit, 0);
    stops_at_exit = true;

    ReserveExternalFD();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        ReleaseExternalFD();
        ereport(ERROR, (errcode_for_socket_access(),
                        errmsg("could not create a socket for the extraction worker: %m")));
    }
    worker.socket = ends[0];
    worker.memory_kb = worker_memory_kb;

    int error = pg_set_noblock(ends[0]) ? spawn(arguments, environment, ends[1], &pid) : errno;

    close(ends[1]);
    if (error != 0) {
        release_worker();
        errno = error;
        ereport(ERROR, (errcode_for_file_access(),
                        errmsg("could not start the extraction worker \"%s\": %m", arguments[0])));
    }
    worker.pid = pid;
}

int worker_socket(void)
{
    /* A worker that died while idle is no fault of the next mesh. */
    if (worker.pid != 0 && waitpid(worker.pid, NULL, WNOHANG) != 0)
        release_worker();
    if (worker.pid != 0 && worker.memory_kb != worker_memory_kb)
        worker_stop();
    if (worker.pid == 0)
        start_worker();
    return worker.socket;
}

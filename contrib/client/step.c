#include "step.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"
#include "worker.h"

#define PROGRAM "occt-draw"
#define NOT_INSTALLED 127
#define MOST_LOG 65536

/* Files pass as descriptors, so nothing of the user's is ever part of this script. */
enum {
    STEP_FILE,
    LOG_FILE,
    STL_FILE,
    FILES
};

/* Facets stay within a thousandth of the diagonal, and a circle has at least 48. */
static const char script[] =
    "pload MODELING XSDRAW; puts {Loaded.}; testreadstep /proc/self/fd/0 part;"
    "bounding part -optimal -save x0 y0 z0 x1 y1 z1;"
    "incmesh part [dval sqrt((x1-x0)*(x1-x0)+(y1-y0)*(y1-y0)+(z1-z0)*(z1-z0))/1000] -a 15;"
    "writestl part /proc/self/fd/3 1; puts {Written.}";

/* After any byte order mark and blank lines, which Open CASCADE does not expect. */
static const char *content(Bytes file)
{
    const char *text = file.data;

    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return text + strspn(text, " \t\r\n");
}

bool is_step(Bytes file)
{
    return strncmp(content(file), "ISO-10303-21", 12) == 0;
}

/* In the child. Its files are all above the four that it sets. */
__attribute__((noreturn)) static void become_converter(const int files[FILES])
{
    rlim_t memory = worker_limits.memory + ((rlim_t)1 << 30);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_DATA, &(struct rlimit){memory, memory});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm((unsigned)((worker_limits.timeout_ms + 999) / 1000));
    dup2(files[STEP_FILE], STDIN_FILENO);
    dup2(files[LOG_FILE], STDOUT_FILENO);
    dup2(files[LOG_FILE], STDERR_FILENO);
    dup2(files[STL_FILE], 3);

    /* The interpreter runs start-up scripts from its folder, which may be a download. */
    if (chdir("/") == 0)
        execvpe(PROGRAM, (char *[]){PROGRAM, "-b", "-c", (char *)script, NULL}, (char *[]){NULL});
    _Exit(NOT_INSTALLED);
}

/* Open CASCADE goes on after most errors, and leaves faces out. */
static bool check_log(int status, int log_file, Failure *failure)
{
    char log[MOST_LOG + 1] = "";
    const char *error = pread(log_file, log, MOST_LOG, 0) > 0 ? strstr(log, "* ERR ") : NULL;

    if (strstr(log, "Loaded.") == NULL && !WIFSIGNALED(status))
        return fail(failure, FAILURE_UNSUPPORTED,
                    "STEP needs Open CASCADE: apt-get install occt-draw libocct-draw-dev");
    if (error)
        return fail(failure, FAILURE_MALFORMED, "The STEP file is damaged: %.*s",
                    (int)strcspn(error + 6, "*\n"), error + 6);
    if (WIFSIGNALED(status))
        return fail(failure, FAILURE_MALFORMED, "Open CASCADE %s on it.",
                    WTERMSIG(status) == SIGALRM ? "ran out of time (shapesearch.worker_timeout)"
                                                : "crashed");
    if (strstr(log, "skipped"))
        return fail(failure, FAILURE_UNSUPPORTED,
                    "Open CASCADE could not tessellate all its faces.");
    return strstr(log, "Written.") ||
           fail(failure, FAILURE_UNSUPPORTED,
                "The file has no surface that Open CASCADE can read. IFC, and assemblies whose "
                "parts are in other files, must be exported as one STEP file or a mesh.");
}

static bool write_all(int descriptor, const char *at, const char *end)
{
    ssize_t count = 0;

    while (at < end && (count = write(descriptor, at, (size_t)(end - at))) > 0)
        at += count;
    return at == end;
}

int step_to_stl(Bytes file, Failure *failure)
{
    int files[FILES], status = 0;
    pid_t child = -1;

    for (int i = 0; i < FILES; i++) {
        int made = memfd_create("step", MFD_CLOEXEC);

        files[i] = fcntl(made, F_DUPFD_CLOEXEC, 4);
        close(made);
    }
    if (write_all(files[STEP_FILE], content(file), (const char *)file.data + file.size))
        child = fork();
    if (child == 0)
        become_converter(files);

    bool ok =
        child > 0 && waitpid(child, &status, 0) == child
            ? check_log(status, files[LOG_FILE], failure)
            : fail(failure, FAILURE_TOO_LARGE, "Could not run Open CASCADE: %s.", strerror(errno));

    for (int i = 0; i < FILES; i++)
        if (i != STL_FILE || !ok)
            close(files[i]);
    return ok ? files[STL_FILE] : -1;
}

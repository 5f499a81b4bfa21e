#include "postgres.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/formatting.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "base/memory.h"
#include "base/simd.h"
#include "pg/datum.h"
#include "pg/settings.h"
#include "pg/worker_client.h"
#include "pg/worker_process.h"

typedef struct Exchange {
    int socket;
    TimestampTz deadline; /* 0 if there is none */
} Exchange;

void worker_reject_answer(void)
{
    worker_stop();
    ereport(ERROR, (errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
                    errmsg("the extraction worker gave an invalid answer")));
}

static bool is_crash(int status)
{
    return WIFSIGNALED(status) && (WTERMSIG(status) == SIGSEGV || WTERMSIG(status) == SIGABRT ||
                                   WTERMSIG(status) == SIGBUS || WTERMSIG(status) == SIGFPE ||
                                   WTERMSIG(status) == SIGILL || WTERMSIG(status) == SIGTRAP);
}

static void raise_worker_exit(void)
{
    int status = worker_stop(), code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;

    if (code == EXIT_OUT_OF_MEMORY)
        ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("could not process mesh"),
                        errdetail("It needs more than the %d MB that the worker may use.",
                                  worker_memory_kb / 1024),
                        errhint("A superuser can raise shapesearch.worker_memory.")));
    if (is_crash(status))
        ereport(ERROR, (errcode(ERRCODE_DATA_EXCEPTION), errmsg("could not process mesh"),
                        errdetail("The extraction worker crashed on it (%s). The file is probably "
                                  "damaged.",
                                  pg_strsignal(WTERMSIG(status)))));
    ereport(ERROR, (errcode(ERRCODE_SYSTEM_ERROR), errmsg("the extraction worker stopped"),
                    errdetail_internal("%s", wait_result_to_str(status)),
                    code == EXIT_WRONG_PROTOCOL
                        ? errhint("The extension was upgraded. Reconnect to load the new release.")
                        : errhint("The server log may say why.")));
}

static void await(const Exchange *exchange, int event)
{
    long timeout = -1;

    if (exchange->deadline) {
        timeout = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), exchange->deadline);
        if (timeout == 0)
            ereport(ERROR,
                    (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("could not process mesh"),
                     errdetail("It takes more than the %d ms that the worker may use.",
                               worker_timeout_ms),
                     errhint("A superuser can raise shapesearch.worker_timeout.")));
        event |= WL_TIMEOUT;
    }
    WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | event, exchange->socket,
                      timeout, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
}

/* Sends if the event is WL_SOCKET_WRITEABLE, and receives otherwise. */
static void transfer(const Exchange *exchange, int event, const void *buffer, size_t size)
{
    for (char *at = (char *)buffer, *end = at + size; at < end;) {
        CHECK_FOR_INTERRUPTS();

        ssize_t count = event == WL_SOCKET_WRITEABLE
                            ? send(exchange->socket, at, (size_t)(end - at), MSG_NOSIGNAL)
                            : recv(exchange->socket, at, (size_t)(end - at), 0);

        if (count > 0)
            at += count;
        else if (count < 0 && (errno == EAGAIN || errno == EINTR))
            await(exchange, event);
        else
            raise_worker_exit();
    }
}

static bool is_plain_text(const char *text, size_t size)
{
    size_t length = 0;

    while (length < size && text[length] >= ' ' && text[length] <= '~')
        length++;
    return length < size && text[length] == '\0';
}

static void converse(const Request *request, const Codebook *codebook, const bytea *input,
                     Reply *reply, void **result)
{
    Exchange exchange = {.socket = worker_socket()};

    if (worker_timeout_ms > 0)
        exchange.deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), worker_timeout_ms);
    transfer(&exchange, WL_SOCKET_WRITEABLE, request, sizeof *request);
    if (codebook)
        transfer(&exchange, WL_SOCKET_WRITEABLE, codebook, request->codebook_size);
    transfer(&exchange, WL_SOCKET_WRITEABLE, VARDATA_ANY(input), request->input_size);
    transfer(&exchange, WL_SOCKET_READABLE, reply, sizeof *reply);
    if ((reply->result_size == 0) != (reply->failure.kind != FAILURE_NONE) ||
        reply->result_size > request->result_room ||
        !is_plain_text(reply->format, sizeof reply->format) ||
        !is_plain_text(reply->failure.detail, sizeof reply->failure.detail))
        worker_reject_answer();
    *result = palloc(reply->result_size);
    transfer(&exchange, WL_SOCKET_READABLE, *result, reply->result_size);
}

Answer worker_run(Request request, const Codebook *codebook, const bytea *input)
{
    Reply reply = {0};
    void *result = NULL;

    request.limits = (MeshLimits){(size_t)max_file_kb * 1024, (size_t)max_triangles};
    if (request.task != TASK_TRAIN && VARSIZE_ANY_EXHDR(input) > request.limits.bytes)
        ereport(ERROR,
                (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("could not read mesh"),
                 errdetail("The file is past the limit of %d kB (shapesearch.max_file_size).",
                           max_file_kb)));
    request.protocol = PROTOCOL_VERSION;
    request.codebook_size = codebook ? VARSIZE(codebook) : 0;
    request.input_size = VARSIZE_ANY_EXHDR(input);
    request.simd_limit = (uint8_t)simd_level;
    elog(DEBUG1, "sending %u bytes to the extraction worker", request.input_size);

    /* A worker left in mid-exchange would hand its answer to the next call. */
    PG_TRY();
    {
        converse(&request, codebook, input, &reply, &result);
    }
    PG_CATCH();
    {
        worker_stop();
        PG_RE_THROW();
    }
    PG_END_TRY();

    if (reply.failure.kind != FAILURE_NONE)
        raise_failure(
            &reply.failure, ERRCODE_DATA_EXCEPTION,
            psprintf("could not read %s%s%s", asc_toupper(reply.format, strlen(reply.format)),
                     reply.format[0] ? " " : "", request.task == TASK_SCAN ? "scan" : "mesh"));
    return (Answer){result, reply.result_size, pstrdup(reply.format)};
}

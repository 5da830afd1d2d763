#include "proxy/cache/fetch/capture.h"

#include "common/files.h"
#include "common/memory.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void note_shown(Judging *judging, JobKey job, Presence presence)
{
    if (presence != SHOWN_UNSURE && job != JOB_NONE)
        keys_add(&OWNER_OF(judging, Capture, judging)->shown[presence], job);
}

static void keep_output(Capture *capture, Bytes output)
{
    Whole *whole = capture->whole;
    if (!whole->file_size && whole->out.size + output.size <= capture->in_memory) {
        buffer_add(&whole->out, output);
        return;
    }
    if (!whole->file_size)
        capture->file = task_scratch_file(capture->task);
    whole->file_size += whole->out.size + output.size;
    capture->is_incomplete = capture->is_incomplete || !write_all(capture->file, buffer_bytes(&whole->out)) ||
                             !write_all(capture->file, output);
    buffer_release(&whole->out);
}

static Bytes more_output(void *context)
{
    Capture *capture = context;
    Reader *source = capture->source;
    Bytes output = source->unread.size || source->drained ? source->unread : source->more(source->source);
    source->unread = (Bytes){0};
    keep_output(capture, output);
    return output;
}

static Ending end_of_output(void *context)
{
    return reader_finish(((Capture *)context)->source);
}

void capture_release(Capture *capture)
{
    if (capture->file >= 0)
        close(capture->file);
    for (size_t i = 0; i < COUNT_OF(capture->shown); i++)
        keys_release(&capture->shown[i]);
}

static void reset(Capture *capture)
{
    capture_release(capture);
    whole_release(capture->whole);
    *capture = (Capture){.judging = {.shows = note_shown},
                         .task = capture->task,
                         .whole = capture->whole,
                         .in_memory = capture->in_memory,
                         .file = -1};
}

static Verdict read_and_judge(Reader *reader, void *context)
{
    Capture *capture = context;
    const Request *request = capture->task->requester.request;
    capture->source = reader;
    Reader tee = {.more = more_output, .end = end_of_output, .source = capture};
    Verdict verdict =
        dialect_judge(request->dialect, &request->invocation, &request->call, &tee, &capture->judging);
    Ending ending = reader_finish(&tee);
    buffer_set(&capture->whole->err, ending.errors);
    capture->whole->status = ending.status;
    reader_release(&tee);
    return ending.status < 0 ? VERDICT_FAILED : verdict;
}

/* The same for two outputs that differ only in order and in figures that tick. */
static uint64_t letters_of(Bytes bytes)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < bytes.size; i++)
        if (!isdigit((unsigned char)bytes.data[i]) && bytes.data[i] != ' ')
            sum += number_hash((unsigned char)bytes.data[i], 0);
    return sum;
}

/* A merged output cannot be judged, so it counts only if it says what the judged one said. */
static Verdict read_mixed(Reader *reader, void *context)
{
    Whole *whole = context;
    for (Bytes line;
         whole->mixed.size <= 2 * (whole->out.size + whole->err.size) && reader_line(reader, &line);)
        buffer_add(&whole->mixed, line);
    uint64_t apart = letters_of(buffer_bytes(&whole->out)) + letters_of(buffer_bytes(&whole->err));
    if (reader_finish(reader).status != whole->status || letters_of(buffer_bytes(&whole->mixed)) != apart)
        buffer_release(&whole->mixed);
    return VERDICT_DATA;
}

Verdict capture_run(Capture *capture, bool with_mixed)
{
    Task *task = capture->task;
    Whole *whole = capture->whole;
    Command command = {0};
    for (size_t i = 0; i < task->requester.request->wire.arg_count; i++)
        words_add(&command.args, task->requester.request->wire.args[i]);
    Verdict verdict;
    do {
        reset(capture);
        verdict =
            command_run(task, &(CommandRun){.command = &command, .read = read_and_judge, .context = capture});
    } while (command_retries(task, verdict));
    if (verdict == VERDICT_DATA && with_mixed && whole->out.size && whole->err.size)
        command_run(task,
                    &(CommandRun){.command = &command, .read = read_mixed, .context = whole, .merged = true});
    command_release(&command);
    for (size_t i = 0; i < COUNT_OF(capture->shown); i++)
        keys_sort(&capture->shown[i]);
    return verdict == VERDICT_PASSING        ? VERDICT_FAILED
           : verdict == VERDICT_NEXT_VARIANT ? VERDICT_DOUBTFUL
                                             : verdict;
}

bool capture_name_file(const Capture *capture)
{
    char source[40];
    char name[sizeof RUNTIME_ANSWERS + 24];
    int runtime = capture->task->tools->runtime->fd;
    snprintf(source, sizeof source, "/proc/self/fd/%d", capture->file);
    snprintf(name, sizeof name, RUNTIME_ANSWERS "/%lld", (long long)capture->task->began);
    mkdirat(runtime, RUNTIME_ANSWERS, 0700);
    unlinkat(runtime, name, 0);
    return linkat(AT_FDCWD, source, runtime, name, AT_SYMLINK_FOLLOW) == 0;
}

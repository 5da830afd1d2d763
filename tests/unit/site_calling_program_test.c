#include "proxy/usage/calling_program.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <unistd.h>

/* The innermost shell prints its pid and then waits, as if for a shim. */
#define CALLER "echo $$; sleep 600; true"

static ProcessName seen_under(const char *const *argv)
{
    Process process = process_start((Launch){.argv = argv});
    char pid[16] = {0};
    cr_assert_gt(read(process.out, pid, sizeof pid - 1), 0);
    ProcessName name = calling_program((pid_t)strtol(pid, NULL, 10));
    Ran ran = process_finish(&process, MILLISECOND);
    ran_release(&ran);
    return name;
}

Test(site_calling_program, is_the_tool_behind_its_command_strings)
{
    const char *const *argv =
        ARGV("timeout", "--foreground", "600", "bash", "-c", "sh -c \"$0\"; true", CALLER);
    ProcessName name = seen_under(argv);
    cr_expect_str_eq(name.text, "timeout");
}

Test(site_calling_program, is_a_shell_that_reads_its_own_commands)
{
    ProcessName name = seen_under(ARGV("sh", "-c", "echo \"$0\" | bash", CALLER));
    cr_expect_str_eq(name.text, "bash");
}

Test(site_calling_program, is_empty_once_the_caller_is_gone)
{
    ProcessName name = calling_program(0);
    cr_expect_str_empty(name.text);
}

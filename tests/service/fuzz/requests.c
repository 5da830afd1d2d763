/* What any user of a host can send to the site service: the request, and each scheduler's plan for it. */
#include "common/commands.h"
#include "proxy/cache/run/site_wire.h"
#include "proxy/dialects/sharings.h"
#include "proxy/site/service/listing.h"
#include "proxy/site/service/owners.h"
#include "tests/fuzz/sample.h"

static void check_plan(const Dialect *dialect, const SiteRequest *request, const Visibility *visibility)
{
    static const char *const ENVIRONMENT[] = {NULL};
    Invocation invocation = {
        request->command, request->args, request->arg_count, ENVIRONMENT, "ann", "/", ""};
    SharedCall call = {0};
    if (sharing_of(dialect)->plan(&invocation, visibility, &call)) {
        const ShimmedCommand *command = shimmed_command(dialect->name, call.command.program);
        require(command && command->role != ROLE_SUBMIT && command->role != ROLE_CHANGE, "it only reads");
        for (size_t i = 0; i < call.command.environment.count; i++)
            require(bytes_starts(bytes_of(call.command.environment.items[i]), "SQUEUE_"),
                    "it sets only formats");
        if (!listing_permit(&(Viewer){"ann", false, visibility}, &call) && call.rows != ROWS_NONE)
            require(call.rows == ROWS_OF_ONE_USER && strcmp(call.user, "ann") == 0,
                    "rows are the user's own");
    }
    command_release(&call.command);
}

static void check_request(Bytes body)
{
    SiteRequest request;
    if (!site_decode_request(body, &request))
        return;
    require(!request.args[request.arg_count], "the arguments end where their count says");
    char open[] = "main";
    Visibility strict = {true, false, true, true, {(char *[]){open, NULL}, 1, 2}};
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++) {
        check_plan(*dialect, &request, &(Visibility){0});
        check_plan(*dialect, &request, &strict);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes input = {(const char *)data, size};
    check_request(input);
    SiteReply reply;
    if (site_decode_reply(input, &reply))
        touch(reply.content);
    Owners owners = {0};
    owners_apply(&owners, input);
    owners_release(&owners);
    return 0;
}

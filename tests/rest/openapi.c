#include "tests/rest/openapi.h"

#include "common/memory.h"
#include "proxy/http/routes/page.h"

#include <criterion/criterion.h>
#include <string.h>
#include <time.h>

static Buffer faults;

const json_t *openapi(void)
{
    static json_t *document;
    if (!document)
        document = json_loadb(openapi_document().data, openapi_document().size, JSON_REJECT_DUPLICATES, NULL);
    cr_assert(document, "openapi.json is not JSON");
    return document;
}

static const json_t *at_pointer(const char *pointer)
{
    const json_t *node = openapi();
    Bytes rest = bytes_after(bytes_of(pointer), strlen("#/"));
    for (Bytes name; bytes_take_field(&rest, '/', &name);)
        node = json_object_getn(node, name.data, name.size);
    cr_assert(node, "openapi.json has no %s", pointer);
    return node;
}

static const json_t *resolved(const json_t *node)
{
    const char *pointer = json_string_value(json_object_get(node, "$ref"));
    return pointer ? at_pointer(pointer) : node;
}

/* `choices` is one value or an array of them. */
static bool is_among(const json_t *choices, const json_t *value)
{
    bool found = json_equal(choices, value);
    for (size_t i = 0; i < json_array_size(choices); i++)
        found |= json_equal(json_array_get(choices, i), value);
    return found;
}

static bool has_type(const json_t *types, const json_t *value)
{
    static const char *const NAMES[] = {
        [JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",   [JSON_NULL] = "null"};
    json_t *name = json_string(NAMES[json_typeof(value)]);
    bool found = is_among(types, name);
    json_decref(name);
    return found;
}

static bool is_time(const json_t *value)
{
    const char *end =
        json_is_string(value) ? strptime(json_string_value(value), "%FT%TZ", &(struct tm){0}) : "";
    return end && !*end;
}

static void demand(bool holds, const char *place, const char *fault, const char *detail)
{
    if (!holds)
        buffer_printf(&faults, "%s %s %s\n", place, fault, detail);
}

static void check_keywords(const json_t *schema, const json_t *value, const char *place)
{
    const char *keyword;
    json_t *operand;
    json_object_foreach((json_t *)schema, keyword, operand)
        cr_assert(list_has(ARGV("type", "enum", "format", "required", "properties", "additionalProperties",
                                "items", "allOf", "description", "examples"),
                           keyword),
                  "this check lacks the keyword %s", keyword);
    const json_t *types = json_object_get(schema, "type");
    const json_t *choices = json_object_get(schema, "enum");
    const json_t *required = json_object_get(schema, "required");
    demand(!types || has_type(types, value), place, "has the wrong", "type");
    demand(!choices || is_among(choices, value), place, "is not in its", "enum");
    demand(!json_object_get(schema, "format") || is_time(value), place, "is no", "date-time");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        demand(json_object_get(value, name), place, "lacks", name);
    }
}

// NOLINTBEGIN(misc-no-recursion): schemas nest
static void check_value(const json_t *schema, const json_t *value, const char *place);

/* Removes from `undescribed` the members that this schema describes. */
static void check_part(const json_t *schema, const json_t *value, const char *place, json_t *undescribed)
{
    schema = resolved(schema);
    check_keywords(schema, value, place);
    const json_t *parts = json_object_get(schema, "allOf");
    for (size_t i = 0; i < json_array_size(parts); i++)
        check_part(json_array_get(parts, i), value, place, undescribed);
    for (size_t i = 0; i < json_array_size(value); i++)
        check_value(json_object_get(schema, "items"), json_array_get(value, i), place);
    const char *name;
    json_t *member;
    json_object_foreach((json_t *)value, name, member)
    {
        const json_t *description = json_object_get(json_object_get(schema, "properties"), name);
        description = description ? description : json_object_get(schema, "additionalProperties");
        if (description && json_object_del(undescribed, name) == 0)
            check_value(description, member, name);
    }
}

static void check_value(const json_t *schema, const json_t *value, const char *place)
{
    json_t *undescribed = json_is_object(value) ? json_copy((json_t *)value) : NULL;
    check_part(schema, value, place, undescribed);
    const char *name;
    json_t *member;
    json_object_foreach(undescribed, name, member) demand(false, place, "has the undescribed member", name);
    json_decref(undescribed);
}
// NOLINTEND(misc-no-recursion)

const char *faults_by_schema(const char *schema_name, const json_t *value)
{
    buffer_resize(&faults, 0);
    const json_t *schema = json_object_get(at_pointer("#/components/schemas"), schema_name);
    cr_assert(schema && value, "no %s", schema_name);
    check_value(schema, value, schema_name);
    return buffer_text(&faults);
}

/* A request that no operation takes must get a problem. */
static const json_t *description_of(const char *line, int status)
{
    const char *target = strchr(line, '/');
    Bytes path = {target, strcspn(target, "?")};
    if (bytes_starts(path, "/v1/jobs/"))
        path = bytes_of(bytes_ends(path, "/log") ? "/v1/jobs/{id}/log" : "/v1/jobs/{id}");
    const json_t *item = json_object_getn(at_pointer("#/paths"), path.data, path.size);
    const char *method = bytes_starts(bytes_of(line), "POST") ? "post" : "get";
    char *code = formatted("%d", status);
    const json_t *description =
        json_object_get(json_object_get(json_object_get(item, method), "responses"), code);
    free(code);
    return description || status < 400 ? resolved(description) : at_pointer("#/components/responses/Problem");
}

const char *faults_of_response(const char *line, const Response *response)
{
    buffer_resize(&faults, 0);
    const json_t *description = description_of(line, response->status);
    const json_t *contents = json_object_get(description, "content");
    const char *type = response_header(response, "Content-Type");
    const json_t *content = json_object_getn(contents, type, strcspn(type, ";"));
    demand(description, "the status", "is not", "described");
    demand(!contents || content, "the type", "is not described:", type);
    const json_t *schema = json_object_get(content, "schema");
    if (schema && !bytes_starts(bytes_of(line), "HEAD")) {
        json_t *body =
            json_loads(buffer_text(&response->body), JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
        demand(body, "the body", "is not", "JSON");
        if (body)
            check_value(schema, body, "the body");
        json_decref(body);
    }
    return buffer_text(&faults);
}

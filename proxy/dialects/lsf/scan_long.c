/* The long layout: sections between rules. Each is a job's record, but for bacct's preface and summary. */
#include "proxy/dialects/lsf/scan.h"

#include "proxy/dialects/lsf/lsf.h"

typedef struct {
    LsfScan *scan;
    Buffer text;
    Buffer unwrapped;
    JobKey job;
    bool begun; /* has a line that is not blank */
    bool after_rule;
    bool forged;
    bool summed_up;
} Section;

static void add_line(Section *section, Bytes line)
{
    JobKey opening = lsf_record_opening(line);
    if (!section->begun && bytes_trim(line).size) {
        section->begun = true;
        section->job = opening;
    } else if (opening != JOB_NONE) {
        section->forged = true;
        lsf_scan_report(section->scan, &(LsfRecord){.job = opening, .forged = true});
    }
    section->summed_up |= bytes_starts(line, "SUMMARY:");
    lsf_scan_append(section->scan, &section->text, line);
}

static void close_section(Section *section)
{
    LsfScan *scan = section->scan;
    if (section->job != JOB_NONE) {
        LsfLongRecord facts = lsf_read_long_record(buffer_bytes(&section->text), &section->unwrapped);
        LsfRecord record = {
            .job = section->job,
            .forged = section->forged,
            .after_rule = section->after_rule,
            .state = scan->request->program == PROGRAM_BHIST ? (Bytes){0} : facts.state,
            .name = facts.name,
            .long_record = &facts,
            .bytes = buffer_bytes(&section->text),
        };
        lsf_scan_report(scan, &record);
    } else if (section->begun && scan->request->program != PROGRAM_BACCT) {
        scan->muddled = true;
    }
    buffer_set(&section->text, bytes_of(""));
    section->job = JOB_NONE;
    section->begun = section->forged = false;
    section->after_rule = true;
}

/* One blank line ends the output, whichever record comes last. */
static void split_off_footer(Section *section)
{
    Bytes text = buffer_bytes(&section->text);
    if (bytes_is(text, "\n") || bytes_ends(text, "\n\n")) {
        buffer_resize(&section->text, text.size - 1);
        buffer_add_char(&section->scan->footer, '\n');
    }
}

void lsf_scan_long(LsfScan *scan)
{
    Section section = {.scan = scan, .job = JOB_NONE};
    for (Bytes line; lsf_scan_line(scan, &line);) {
        if (bytes_is(line, LSF_RULE))
            close_section(&section);
        else
            add_line(&section, line);
    }
    split_off_footer(&section);
    close_section(&section);
    /* Without -l, and for jobs that it does not know, bacct prints its summary alone. */
    if (scan->request->program == PROGRAM_BACCT) {
        scan->cut_off |= scan->record_count && !section.summed_up;
        scan->nothing_found |= section.summed_up && !scan->record_count;
    }
    buffer_release(&section.text);
    buffer_release(&section.unwrapped);
}

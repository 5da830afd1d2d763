/* One tab of a headless Chromium, driven over its debugging pipe. It can resolve no host name. */
#ifndef QSHIELD_TESTS_BROWSER_H
#define QSHIELD_TESTS_BROWSER_H

#include <jansson.h>

/* Keeps its files in `directory`. */
void browser_open(const char *directory);
void browser_close(void);

/* Sends a command of the DevTools protocol to the tab, and takes over `parameters`. Returns its result. */
const json_t *browser_command(const char *method, json_t *parameters);
/* The value of a JavaScript expression or its promise, as text; or the error that it threw. */
const char *browser_value(const char *expression);
/* Presses and releases a key, such as "Tab", "Enter", "End" or "/". */
void browser_press(const char *key);
/* A line for each uncaught exception so far. */
const char *browser_exceptions(void);

#endif

/* A plugin in C. Tests bend it with -D. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "zyn_plugin.h"

#ifndef NAME
#define NAME "counter"
#endif
#ifndef MODULE
#define MODULE "counter"
#endif
#ifndef ABI
#define ABI ZYN_ABI
#endif
#ifndef BUILD
#define BUILD 1
#endif
#ifndef ADD_SIGNATURE
#define ADD_SIGNATURE "(a: i64, b: i64) -> i64"
#endif
#ifndef SOURCE
#define SOURCE ""
#endif
#define COUNT(items) (sizeof(items) / sizeof *(items))
#define EXPORT(name) static ZynStatus name(const ZynContext *context, uint64_t *slots, const ZynImport *import)

enum { COUNTER = 7 };

static const ZynHost *host;
static const ZynPlugin plugin;

static ZynView view(const char *text) { return (ZynView){(void *)text, strlen(text)}; }

static void trace(const char *event) {
    if (getenv("COUNTER_TRACE")) fprintf(stderr, "%s %s %d\n", event, NAME, BUILD);
}

EXPORT(add) {
    slots[0] += slots[1] * BUILD;
    return ZYN_OK;
}

/* Uses each function of the host that takes or makes text and arrays. */
EXPORT(first) {
    ZynView numbers, word, tail, pair[2];
    if (host->elements(context, slots[0], &numbers) || host->text_at(context, slots[1], 0, &word) ||
        host->text(context, slots[2], &tail) || host->write(context, 0, view("first\n")))
        return ZYN_STOPPED;
    if (numbers.len == 0) return host->panic(context, view("no numbers"));
    ((int64_t *)numbers.data)[0] += 1;
    pair[0] = word, pair[1] = tail;
    slots[0] = 1;
    return host->new_text(context, word, &slots[1]) || host->new_array(context, import, 2, (ZynView){pair, 2}, &slots[2]);
}

EXPORT(leave) {
    return host->require(context, ZYN_PROCESS, view("leaving")) || host->exit(context, (int64_t)slots[0]);
}

EXPORT(garble) { return host->new_text(context, view("\xff"), &slots[0]); }

EXPORT(crash) {
#ifdef UNDEFINED
    extern void no_library_has_this(void);
    no_library_has_this();
#endif
    abort();
}

#ifndef PLAIN
EXPORT(make) { return host->new_value(context, import, 0, &plugin, COUNTER, calloc(1, sizeof(int64_t)), &slots[0]); }

EXPORT(next) {
    void *value;
    if (host->value(context, slots[0], &plugin, COUNTER, &value)) return ZYN_STOPPED;
    slots[0] = (uint64_t)(*(int64_t *)value += BUILD);
    return ZYN_OK;
}
#endif

static void drop_value(uint32_t kind, void *value) {
    trace(kind == COUNTER ? "drop" : "wrong kind");
#ifdef CRASH_IN_DROP
    abort();
#endif
    free(value);
}

static ZynStatus on_load(ZynReport *report) {
    trace("load");
#ifdef CRASH_IN_LOAD
    abort();
#endif
#ifdef FAIL
    host->report(report, view(FAIL));
    return ZYN_STOPPED;
#endif
    return ZYN_OK;
}

static ZynStatus on_unload(ZynReport *report) {
    trace("unload");
    return ZYN_OK;
}

static const ZynExport exports[] = {
    {"$" MODULE "$add", ADD_SIGNATURE, "Adds.", ZYN_PUBLIC | ZYN_PURE, add},
    {"$" MODULE "$first", "(mut numbers: Array<i64>, words: Array<str>, tail: str) -> Option<(str, Array<str>)>",
     NULL, ZYN_PUBLIC, first},
    {"$" MODULE "$leave", "(status: i64) -> Never", NULL, ZYN_PUBLIC, leave},
    {"$" MODULE "$garble", "() -> str", NULL, ZYN_PUBLIC, garble},
    {"$" MODULE "$crash", "()", NULL, ZYN_PUBLIC, crash},
    {"$" MODULE "$try_crash", "() -> Result<str, Error>", NULL, ZYN_PUBLIC, crash},
#ifndef PLAIN
    {"$Counter$new", "() -> Counter", NULL, ZYN_PUBLIC | ZYN_OF_TYPE, make},
    {"$Counter$next", "(this: Counter) -> i64", NULL, ZYN_PUBLIC | ZYN_OF_TYPE, next},
#endif
};

static const ZynUnit units[] = {
    {NULL, SOURCE},
#ifndef PLAIN
    {NULL, "@reference pub struct Counter {}\nimpl Counter { def held_by_host() {}\n def drop(self) {} }"},
#endif
};

static const ZynPlugin plugin = {
    .abi = ABI,
    .size = sizeof(ZynPlugin),
    .name = NAME,
    .version = "1.4.0",
#ifdef REQUIRES
    .required = (const char *const[]){REQUIRES},
    .required_count = 1,
#endif
    .exports = exports,
    .export_count = COUNT(exports),
    .export_size = sizeof(ZynExport),
    .units = units,
    .unit_count = COUNT(units),
    .on_load = on_load,
    .on_unload = on_unload,
    .drop_value = drop_value,
};

#ifdef NO_ENTRY
#define zyn_plugin something_else
__attribute__((constructor)) static void initialise(void) { abort(); }
#endif

const ZynPlugin *zyn_plugin(const ZynHost *given, ZynReport *report) {
    host = given;
    return &plugin;
}

/* The interface between Zyn and a dynamic plugin. docs/plugins.md describes it.
 *
 * A later version only appends to these tables and adds types to signatures, and every Zyn loads the
 * plugins of all versions up to its own. Each side frees only the memory that it allocated.
 */
#ifndef ZYN_PLUGIN_H
#define ZYN_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZYN_ABI 1

/* Of a call. When a function of the host gives ZYN_STOPPED it has recorded why, and the caller returns that. */
typedef uint32_t ZynStatus;
#define ZYN_OK 0u
#define ZYN_STOPPED 1u

/* These are only handed back to the host, during the call that got them. */
typedef struct ZynContext ZynContext;
typedef struct ZynImport ZynImport;
typedef struct ZynReport ZynReport;

/* Bytes of UTF-8 without a terminator, or the elements of an array. */
typedef struct ZynView {
    void *data;
    size_t len;
} ZynView;

/* `slots` holds the arguments, and the results are written over them from the first on.
 *
 *   i64, u8, bool, char     one slot: the number, 0 or 1, or the code point
 *   f64                     one slot: its bits
 *   str, Array<X>, a type   one slot: a handle, which for an argument is valid until the call returns
 *   (A, B, ...)             the slots of the parts; () and Never have none
 *   Option<X>               a result only: 1 and X, or all zeros
 *   Result<X, Error>        a result only: 1, X and 0; or 0, zeros and the handle of a message
 *
 * Every new handle must become a result. Two arguments that are one array have equal handles.
 * Calls may come from several threads at once, and none may unwind.
 */
typedef ZynStatus (*ZynFunction)(const ZynContext *context, uint64_t *slots, const ZynImport *import);

/* Text in the tables is UTF-8 that ends in a zero byte, and lasts as long as the process. */
typedef struct ZynExport {
    /* "$$name", "$module$name", or with ZYN_OF_TYPE "$Type$name". */
    const char *symbol;
    /* As in "(text: str, mut out: Array<f64>) -> Option<i64>". A method's first parameter is `this`. */
    const char *signature;
    const char *doc; /* or NULL */
    uint64_t flags;
    ZynFunction function;
} ZynExport;

#define ZYN_PUBLIC 1u
#define ZYN_PURE 2u
#define ZYN_OF_TYPE 4u

/* Zyn source. The plugin's type T is declared by
 *
 *   @reference pub struct T {}
 *   impl T { def held_by_host() {}
 *            def drop(self) {} }
 */
typedef struct ZynUnit {
    const char *module; /* or NULL for names that need no prefix */
    const char *text;
} ZynUnit;

/* One that fails calls `report` and gives ZYN_STOPPED. */
typedef ZynStatus (*ZynHook)(ZynReport *report);

typedef struct ZynPlugin {
    uint32_t abi;  /* ZYN_ABI */
    uint32_t size; /* sizeof(ZynPlugin) */
    const char *name;
    const char *version;
    /* Each is a name, perhaps with a space and a version requirement in Cargo's syntax. */
    const char *const *required;
    size_t required_count;
    const ZynExport *exports;
    size_t export_count;
    size_t export_size; /* sizeof(ZynExport) */
    const ZynUnit *units;
    size_t unit_count;
    /* Each may be NULL. */
    ZynHook on_load;
    ZynHook on_unload;
    void (*drop_value)(uint32_t kind, void *value);
} ZynPlugin;

#define ZYN_FS 1u
#define ZYN_PROCESS 2u
#define ZYN_ENV 4u
#define ZYN_STDIN 16u

typedef struct ZynHost {
    uint32_t abi;
    uint32_t size;
    /* Says why the entry or a hook fails. */
    void (*report)(ZynReport *report, ZynView message);

    /* Makes the script panic, or end with a status. Both give ZYN_STOPPED. */
    ZynStatus (*panic)(const ZynContext *context, ZynView message);
    ZynStatus (*exit)(const ZynContext *context, int64_t status);
    /* Stops unless the script has these permissions. `what` is the subject of the message. */
    ZynStatus (*require)(const ZynContext *context, uint32_t permissions, ZynView what);
    /* Writes to the script's standard output, or if `is_error` is 1 to its standard error. */
    ZynStatus (*write)(const ZynContext *context, uint32_t is_error, ZynView text);

    ZynStatus (*text)(const ZynContext *context, uint64_t handle, ZynView *text);
    /* An element has one byte for u8 and bool, and otherwise eight. Those of a `mut` parameter may be
     * changed. Of an Array<str> only the length may be used. */
    ZynStatus (*elements)(const ZynContext *context, uint64_t handle, ZynView *elements);
    ZynStatus (*text_at)(const ZynContext *context, uint64_t handle, size_t index, ZynView *text);
    /* Stops unless `new_value` made it for this plugin and this kind. */
    ZynStatus (*value)(const ZynContext *context, uint64_t handle, const ZynPlugin *plugin, uint32_t kind,
                       void **value);

    /* Text and elements are copied. `slot` counts the slots of the result, and tells the host the type. */
    ZynStatus (*new_text)(const ZynContext *context, ZynView text, uint64_t *handle);
    /* The elements of an Array<str> are ZynViews. */
    ZynStatus (*new_array)(const ZynContext *context, const ZynImport *import, size_t slot, ZynView elements,
                           uint64_t *handle);
    /* `drop_value` gets the value back when the script is done with it, or at once if this stops. */
    ZynStatus (*new_value)(const ZynContext *context, const ZynImport *import, size_t slot,
                           const ZynPlugin *plugin, uint32_t kind, void *value, uint64_t *handle);
} ZynHost;

/* What a plugin defines. It keeps `host` and gives its table, or calls `report` and gives NULL. It may be
 * called again, and before it has compared `host->abi` with its own it uses no more than `report`. */
const ZynPlugin *zyn_plugin(const ZynHost *host, ZynReport *report);

#ifdef __cplusplus
}
#endif

#endif

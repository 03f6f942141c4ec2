/* A provider that the test breaks in one way at a time, by defining these macros. */
#include <loomvm.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef CHANGE
#define CHANGE
#endif

static LoomStatus finalize(LoomCall *call, LoomObject *object) {
    (void)call;
    puts("finalized");
    fflush(stdout);
    free(object);
    return LOOM_OK;
}

static LoomType types[] = {{.finalize = finalize, .name = LOOM_STR("thing")}};

/* Publishes its owner, and then fails. */
static LoomStatus half(LoomCall *call, const uint64_t *args, uint64_t *results) {
    (void)args;
    LoomObject *object = malloc(sizeof *object);
    *object = (LoomObject){1, &types[0]};
    results[0] = (uintptr_t)object;
#ifdef UNRESOLVED
    void defined_nowhere(void);
    defined_nowhere();
#endif
    return loom_fail(call, "halfway");
}

static LoomField results[] = {{LOOM_REF, LOOM_STR("variant"), LOOM_STR("thing"), LOOM_STR("")}, {.kind = LOOM_I32}};
static LoomFunction functions[] = {
    {.name = LOOM_STR("half"), .doc = LOOM_STR("Odd \"text\"\r\n\n  here"), .results = results, .result_count = 2, .uniform = half},
    {.name = LOOM_STR("9 \"lives\""), .results = results, .result_count = 1, .uniform = half},
};

static LoomStatus refuse(LoomCall *call, const LoomHost *host, void **state) {
    (void)host, (void)state;
    return loom_fail(call, "not today");
}

#ifndef NO_ENTRY
const LoomProvider *loomvm_provider_init(void) {
    static LoomProvider provider = {
        LOOM_PROVIDER_HEADER, .name_space = LOOM_STR("variant"), .types = types, .type_count = 1, .functions = functions, .function_count = 2,
    };
    (void)refuse;
    CHANGE;
    return &provider;
}
#endif

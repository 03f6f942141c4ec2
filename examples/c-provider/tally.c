/* A provider in C: a total that any thread may add to.
 *
 *   cc -shared -fPIC -I spec/abi/include examples/c-provider/tally.c -o libtally.so
 *   loomvm run examples/c-provider/tally.loom --provider libtally.so 100
 */
#include <loomvm.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    LoomObject header;
    atomic_llong total;
} Tally;

static const LoomHost *host;

static LoomStatus load(LoomCall *call, const LoomHost *services, void **state) {
    (void)call, (void)state;
    host = services;
    return LOOM_OK;
}

static LoomStatus finalize(LoomCall *call, LoomObject *object) {
    (void)call;
    free(object);
    return LOOM_OK;
}

static const LoomType types[] = {{.finalize = finalize, .is_leaf = true, .name = LOOM_STR("tally"), .doc = LOOM_STR("A running total.")}};

static LoomStatus start(LoomCall *call, const uint64_t *args, uint64_t *results) {
    (void)args;
    Tally *tally = malloc(sizeof *tally);
    if (!tally) return loom_fail(call, "out of memory");
    tally->header = (LoomObject){1, &types[0]};
    atomic_init(&tally->total, 0);
    results[0] = (uintptr_t)tally;
    return LOOM_OK;
}

/* Compiled code calls this one directly. */
static LoomReply add_direct(LoomCall *call, Tally *tally, int64_t amount) {
    if (!tally) return (LoomReply){0, loom_fail(call, "the tally is null")};
    atomic_fetch_add(&tally->total, amount);
    return (LoomReply){0, LOOM_OK};
}

static LoomStatus add(LoomCall *call, const uint64_t *args, uint64_t *results) {
    (void)results;
    return add_direct(call, (Tally *)(uintptr_t)args[0], (int64_t)args[1]).status;
}

/* It takes a ref, so it must release that. */
static LoomStatus finish(LoomCall *call, const uint64_t *args, uint64_t *results) {
    Tally *tally = (Tally *)(uintptr_t)args[0];
    if (!tally) return loom_fail(call, "the tally is null");
    results[0] = (uint64_t)atomic_load(&tally->total);
    return loom_release(host, call, &tally->header);
}

#define TALLY(mode) {.kind = mode, .type_namespace = LOOM_STR("tally"), .type_name = LOOM_STR("tally"), .name = LOOM_STR("tally")}
static const LoomField owner[] = {TALLY(LOOM_REF)};
static const LoomField pointer_and_amount[] = {TALLY(LOOM_PTR), {.kind = LOOM_I64, .name = LOOM_STR("amount")}};
static const LoomField total[] = {{.kind = LOOM_I64}};

static const LoomFunction functions[] = {
    {.name = LOOM_STR("start"), .doc = LOOM_STR("A total of zero."), .results = owner, .result_count = 1, .uniform = start},
    {.name = LOOM_STR("add"), .params = pointer_and_amount, .param_count = 2, .uniform = add, .direct = (void (*)(void))add_direct},
    {.name = LOOM_STR("finish"), .params = owner, .param_count = 1, .results = total, .result_count = 1, .uniform = finish},
};

const LoomProvider *loomvm_provider_init(void) {
    static const LoomProvider provider = {
        LOOM_PROVIDER_HEADER,
        .name_space = LOOM_STR("tally"),
        .types = types,
        .type_count = 1,
        .functions = functions,
        .function_count = sizeof functions / sizeof *functions,
        .load = load,
    };
    return &provider;
}

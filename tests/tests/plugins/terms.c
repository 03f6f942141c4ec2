/* Uses the services for terms as a C provider would. */
#include <loomvm.h>

static const LoomTerms *terms;

static LoomStatus load(LoomCall *call, const LoomHost *host, void **state) {
    (void)call, (void)state;
    terms = host->terms;
    return LOOM_OK;
}

/* {B, A} for {A, B}. It forgets its result for [], and throws anything else. */
static LoomStatus swap(LoomCall *call, const uint64_t *args, uint64_t *results) {
    LoomEnv *env = terms->env(call);
    LoomTermView view;
    terms->inspect(args[0], &view);
    if (view.kind == LOOM_TERM_LIST && view.length == 0) return LOOM_OK;
    if (view.kind != LOOM_TERM_TUPLE || view.length != 2) {
        terms->raise(env, terms->make(env, &(LoomTermView){.kind = LOOM_TERM_ATOM, .data = "throw", .length = 5}), args[0]);
        return LOOM_FAILED;
    }
    const LoomTerm *pair = view.data, swapped[] = {pair[1], pair[0]};
    view.data = swapped;
    results[0] = terms->make(env, &view);
    return results[0] ? LOOM_OK : LOOM_FAILED;
}

static const LoomField term[] = {{.kind = LOOM_TERM}};
static const LoomFunction functions[] = {
    {.name = LOOM_STR("swap"), .params = term, .param_count = 1, .results = term, .result_count = 1, .uniform = swap},
};

const LoomProvider *loomvm_provider_init(void) {
    static const LoomProvider provider = {
        LOOM_PROVIDER_HEADER, .name_space = LOOM_STR("pairs"), .functions = functions, .function_count = 1, .load = load,
    };
    return &provider;
}

/* The least that a NIF can do. */
#include <erl_nif.h>

static ERL_NIF_TERM echo(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]) { return argv[0]; }

static ErlNifFunc functions[] = {{"echo", 1, echo}};

ERL_NIF_INIT(jobs, functions, NULL, NULL, NULL, NULL)

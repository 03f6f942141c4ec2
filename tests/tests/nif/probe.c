/* A NIF library that uses the corners of the API. */
#include <erl_nif.h>

#define NIF(name) static ERL_NIF_TERM name(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])

NIF(format) {
    char text[64];
    enif_snprintf(text, sizeof text, "%T|%4d|%lx|%.2f|%s%%", argv[0], -7, 255L, 1.5, "x");
    return enif_make_string(env, text, ERL_NIF_LATIN1);
}

NIF(cut) {
    char text[4];
    int result = enif_get_string(env, argv[0], text, sizeof text, ERL_NIF_LATIN1);
    return enif_make_tuple2(env, enif_make_int(env, result), enif_make_string(env, text, ERL_NIF_LATIN1));
}

NIF(external) {
    ErlNifBinary bytes;
    ERL_NIF_TERM term;
    enif_inspect_binary(env, argv[0], &bytes);
    size_t used = enif_binary_to_term(env, bytes.data, bytes.size, &term, ERL_NIF_BIN2TERM_SAFE);
    return enif_make_tuple2(env, enif_make_ulong(env, used), term);
}

NIF(queue) {
    ErlNifIOQueue *bytes = enif_ioq_create(ERL_NIF_IOQ_NORMAL);
    ErlNifIOVec *vector = NULL;
    ERL_NIF_TERM tail, head;
    size_t left;
    enif_inspect_iovec(NULL, 16, argv[0], &tail, &vector);
    enif_ioq_enqv(bytes, vector, 1);
    enif_free_iovec(vector);
    enif_ioq_deq(bytes, 2, &left);
    enif_ioq_peek_head(env, bytes, NULL, &head);
    enif_ioq_destroy(bytes);
    return enif_make_tuple2(env, enif_make_ulong(env, left), head);
}

NIF(late_write) {
    ERL_NIF_TERM whole;
    unsigned char *data = enif_make_new_binary(env, 3, &whole);
    ERL_NIF_TERM part = enif_make_sub_binary(env, whole, 1, 2);
    memcpy(data, "\1\2\3", 3);
    return part;
}

NIF(backwards) {
    ErlNifMapIterator at;
    ERL_NIF_TERM keys = enif_make_list(env, 0), key, value;
    enif_map_iterator_create(env, argv[0], &at, ERL_NIF_MAP_ITERATOR_LAST);
    for (; enif_map_iterator_get_pair(env, &at, &key, &value); enif_map_iterator_prev(env, &at))
        keys = enif_make_list_cell(env, key, keys);
    enif_map_iterator_destroy(env, &at);
    return keys;
}

NIF(countdown) {
    int left;
    enif_get_int(env, argv[0], &left);
    ERL_NIF_TERM next = enif_make_int(env, left - 1);
    return left == 0 ? enif_make_atom(env, "done") : enif_schedule_nif(env, "countdown", 0, countdown, 1, &next);
}

static void *leave(void *result) {
    enif_thread_exit(result);
    return NULL;
}

NIF(thread) {
    ErlNifTid id;
    void *result;
    enif_thread_create("probe", &id, leave, (void *)7, NULL);
    enif_thread_join(id, &result);
    return enif_make_long(env, (long)result);
}

NIF(infinity) { return enif_make_tuple1(env, enif_make_double(env, 1.0 / 0.0)); }

NIF(poll) { return enif_make_int(env, enif_select(env, 0, ERL_NIF_SELECT_READ, NULL, NULL, 0)); }

static ErlNifFunc functions[] = {
    {"format", 1, format},         {"cut", 1, cut},             {"external", 1, external},   {"queue", 1, queue},
    {"late_write", 0, late_write}, {"backwards", 1, backwards}, {"countdown", 1, countdown}, {"thread", 0, thread},
    {"infinity", 0, infinity},     {"poll", 0, poll},
};

ERL_NIF_INIT(probe, functions, NULL, NULL, NULL, NULL)

%% Just the native functions of jiffy, from the library that JIFFY names.
-module(jiffy).
-export([nif_decode_init/2, nif_decode_iter/5, nif_encode_init/2, nif_encode_iter/3]).
-on_load(load/0).

load() -> erlang:load_nif(filename:rootname(os:getenv("JIFFY")), 0).

nif_decode_init(_, _) -> erlang:nif_error(not_loaded).
nif_decode_iter(_, _, _, _, _) -> erlang:nif_error(not_loaded).
nif_encode_init(_, _) -> erlang:nif_error(not_loaded).
nif_encode_iter(_, _, _) -> erlang:nif_error(not_loaded).

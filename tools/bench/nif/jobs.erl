%% Each job gives its nanoseconds. jobs.loom has the same.
-module(jobs).
-export([main/1, echo/1]).
-nifs([echo/1]).

main([Library, Document, Job]) ->
    ok = erlang:load_nif(Library, 0),
    {module, jiffy} = code:ensure_loaded(jiffy),
    {ok, Json} = file:read_file(Document),
    spawn(fun() ->
        Start = erlang:monotonic_time(nanosecond),
        case Job of
            "calls" -> calls(20000000, ok);
            "decode" -> [_ | _] = jiffy:nif_decode_init(Json, []);
            "decode_maps" -> [_ | _] = jiffy:nif_decode_init(Json, [return_maps])
        end,
        io:format("~w", [erlang:monotonic_time(nanosecond) - Start]),
        halt()
    end).

calls(0, Term) -> Term;
calls(Left, Term) -> calls(Left - 1, echo(Term)).

echo(_) -> erlang:nif_error(not_loaded).

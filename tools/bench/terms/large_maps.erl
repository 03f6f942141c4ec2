%% Counts keys in a map of 100,000, then looks each up and removes it.
-module(large_maps).
-export([main/0]).

main() ->
    Counts = count(1000000, 1, #{}),
    {map_size(Counts), drain(100000, Counts, 0)}.

count(0, _, Map) -> Map;
count(N, Seed, Map) ->
    Key = Seed rem 100000,
    count(N - 1, Seed * 48271 rem 2147483647, Map#{Key => maps:get(Key, Map, 0) + 1}).

drain(-1, _, Sum) -> Sum;
drain(Key, Map, Sum) ->
    case Map of
        #{Key := Count} -> drain(Key - 1, maps:remove(Key, Map), Sum + Key * Count);
        _ -> drain(Key - 1, Map, Sum)
    end.

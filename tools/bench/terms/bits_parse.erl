%% Parses packets with bit fields and a payload.
-module(bits_parse).
-export([main/0]).

main() -> rounds(500, packets(50000, <<>>), 0).

packets(0, All) -> All;
packets(N, All) -> packets(N - 1, <<All/bits, 4:4, N:4, (N band 3):8, N:16/little, (-N):32, N:((N band 3) * 8)>>).

rounds(0, _, Sum) -> Sum;
rounds(N, Packets, Sum) -> rounds(N - 1, Packets, parse(Packets, Sum)).

parse(<<4:4, Flags:4, Length:8, Port:16/little, Offset:32/signed, Payload:(Length * 8), Rest/bits>>, Sum) ->
    parse(Rest, (Sum + Flags + Port + Offset + Payload) band 16#FFFFFFF);
parse(<<>>, Sum) -> Sum.

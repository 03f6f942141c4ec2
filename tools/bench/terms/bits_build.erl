%% Encodes bytes in base 64, and numbers in seven bits a byte.
-module(bits_build).
-export([main/0]).

main() -> rounds(60, 0).

rounds(0, Sum) -> Sum;
rounds(N, Sum) -> rounds(N - 1, Sum + erlang:phash2(binary_part(encode(varints(100000 + N, <<>>), <<>>), 1000, 100))).

varints(0, All) -> All;
varints(N, All) -> varints(N - 1, varint(N * 7, All)).

varint(N, All) when N < 128 -> <<All/bits, N>>;
varint(N, All) -> varint(N bsr 7, <<All/bits, 1:1, N:7>>).

encode(<<A:6, B:6, C:6, D:6, Rest/bits>>, Text) -> encode(Rest, <<Text/bits, (A + 48), (B + 48), (C + 48), (D + 48)>>);
encode(_, Text) -> Text.

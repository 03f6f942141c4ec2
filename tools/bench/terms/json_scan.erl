%% Splits JSON text into tokens.
-module(json_scan).
-export([main/0]).

main() ->
    Item = <<"{\"id\": 12345, \"name\": \"a fairly ordinary piece of text\", \"tags\": [\"red\", \"green\"],\n    \"size\": 987}, ">>,
    rounds(400, binary:copy(Item, 2000), 0).

rounds(0, _, Sum) -> Sum;
rounds(N, Text, Sum) -> rounds(N - 1, Text, Sum + length(scan(Text, []))).

scan(<<$\s, Rest/bits>>, Tokens) -> scan(Rest, Tokens);
scan(<<$\n, Rest/bits>>, Tokens) -> scan(Rest, Tokens);
scan(<<$", Rest/bits>>, Tokens) -> string(Rest, 0, Tokens);
scan(<<C, Rest/bits>>, Tokens) when C >= $0, C =< $9 -> number(Rest, C - $0, Tokens);
scan(<<C, Rest/bits>>, Tokens) -> scan(Rest, [C | Tokens]);
scan(<<>>, Tokens) -> Tokens.

string(<<$", Rest/bits>>, Length, Tokens) -> scan(Rest, [{string, Length} | Tokens]);
string(<<$\\, _, Rest/bits>>, Length, Tokens) -> string(Rest, Length + 1, Tokens);
string(<<_, Rest/bits>>, Length, Tokens) -> string(Rest, Length + 1, Tokens).

number(<<C, Rest/bits>>, Value, Tokens) when C >= $0, C =< $9 -> number(Rest, Value * 10 + C - $0, Tokens);
number(Rest, Value, Tokens) -> scan(Rest, [{number, Value} | Tokens]).

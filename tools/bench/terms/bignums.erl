%% Digits of pi, Fibonacci numbers, a modular power and 64-bit hashing.
-module(bignums).
-export([main/0]).

main() ->
    Modulus = (1 bsl 1279) - 1,
    {pi(2000, 1, 0, 1, 1, 0), fib(100000, 0, 1) rem 1000003, power(3, (1 bsl 20000) - 1, Modulus, 1) rem 1000003, hash(1000000, 1)}.

pi(0, _, _, _, _, Sum) -> Sum;
pi(N, Q, R, T, K, Sum) ->
    Digit = (Q * 3 + R) div T,
    case (Q * 4 + R) div T of
        Digit -> pi(N - 1, Q * 10, (R - Digit * T) * 10, T, K, Sum + Digit);
        _ -> pi(N, Q * K, (Q * 2 + R) * (K * 2 + 1), T * (K * 2 + 1), K + 1, Sum)
    end.

fib(0, A, _) -> A;
fib(N, A, B) -> fib(N - 1, B, A + B).

power(_, 0, _, Product) -> Product;
power(Base, N, Modulus, Product) when N band 1 =:= 1 -> power(Base, N - 1, Modulus, Product * Base rem Modulus);
power(Base, N, Modulus, Product) -> power(Base * Base rem Modulus, N bsr 1, Modulus, Product).

hash(0, Hash) -> Hash;
hash(N, Hash) -> hash(N - 1, ((Hash bxor N) * 16#100000001B3) band 16#FFFFFFFFFFFFFFFF).

"""price_split on prices as people write them."""

import random
from decimal import Decimal

import pytest
from support.tables import SAME, SKIPPED, Fails, check_refused, check_table

AMBIGUOUS = Fails('set "decimal"')
SHARED = Fails('set "symbols", or "default_currency"')
MALFORMED = Fails("not one number")
UNKNOWN = Fails("no known currency")
SIGN = Fails("whether it is negative")


def check_prices(programs, table, **parameters):
    def split(expected):
        if isinstance(expected, Fails):
            return expected
        amount, currency = expected.split()
        return f'{{"amount":{amount},"currency":"{currency}"}}'

    rows = [({"price": price}, split(expected)) for price, expected in table.items()]
    return check_table(programs, {"price_split": {"field": "price", **parameters}}, rows)


def test_prices_that_have_one_reading(programs):
    check_prices(
        programs,
        {
            "19.99 USD": "19.99 USD",
            "0.50 GBP": "0.50 GBP",
            "007.50 USD": "7.50 USD",
            "0 USD": "0 USD",
            "USD 19.99": "19.99 USD",
            "USD19.99": "19.99 USD",
            "19.9usd": "19.9 USD",
            "  19.99\tUSD\r\n": "19.99 USD",
            "19,99 €": "19.99 EUR",
            "19,99\u00a0€": "19.99 EUR",
            "€ 5": "5 EUR",
            "5 Euro": "5 EUR",
            "1.234,56 eur": "1234.56 EUR",
            "£1,234.56": "1234.56 GBP",
            "£.50": "0.50 GBP",
            "1 234,56 EUR": "1234.56 EUR",
            "1\u202f234\u202f567,89\u00a0€": "1234567.89 EUR",
            "1 234 EUR": "1234 EUR",
            "1 234,567 TND": "1234.567 TND",
            "CHF 1'234.50": "1234.50 CHF",
            "CHF 1’234.–": "1234 CHF",
            "1.234,- €": "1234 EUR",
            "99:- SEK": "99 SEK",
            "₹1,23,456.00": "123456.00 INR",
            "12,34,567 INR": "1234567 INR",
            "1,234,567 JPY": "1234567 JPY",
            "1.234.567 IDR": "1234567 IDR",
            "0.125 KWD": "0.125 KWD",
            "0,125 KWD": "0.125 KWD",
            "1234.567 BHD": "1234.567 BHD",
            "1,234.567 KWD": "1234.567 KWD",
            "1.2345 USD": "1.2345 USD",
            "R$ 1.234,56": "1234.56 BRL",
            "US $19.99": "19.99 USD",
            "$19.99 CAD": "19.99 CAD",
            "USD $19.99": "19.99 USD",
            "19,99 $ CAD": "19.99 CAD",
            "kr 100 NOK": "100 NOK",
            "12,50 zł": "12.50 PLN",
            "S/.25": "25 PEN",
            "１２３４．５０　ＵＳＤ": "1234.50 USD",
            "１２００円": "1200 JPY",
            "١٢٣٫٤٥ EGP": "123.45 EGP",
            "\u200f19.99\u00a0\u200f₪": "19.99 ILS",
            "-5 EUR": "-5 EUR",
            "\u22125,00 €": "-5.00 EUR",
            "-£5": "-5 GBP",
            "£-5": "-5 GBP",
            "+5 EUR": "5 EUR",
            "(5.00) USD": "-5.00 USD",
            "(£1,234.56)": "-1234.56 GBP",
            "5,00- EUR": "-5.00 EUR",
            "12345678901234567890.123456789 USD": "12345678901234567890.123456789 USD",
        },
    )


def test_it_never_guesses(programs):
    result = check_prices(
        programs,
        {
            "1,234 EUR": AMBIGUOUS,
            "1.234 USD": AMBIGUOUS,
            "1.234 KWD": AMBIGUOUS,
            "123,456 JPY": AMBIGUOUS,
            "$5": SHARED,
            "100 kr": SHARED,
            "¥500": SHARED,
            "Rs. 500": SHARED,
            "19.99": Fails('set "default_currency"'),
            19.99: Fails('set "default_currency"'),
            "$5 EUR": Fails("two different currencies"),
            "USD 5 EUR": Fails("two different currencies"),
            "19.99 ABC": UNKNOWN,
            "5k USD": UNKNOWN,
            "from 5 USD": UNKNOWN,
            "5 USD/kg": UNKNOWN,
            "19⁹⁹ €": UNKNOWN,
            "5\x00 USD": UNKNOWN,
            "5 \ud800": UNKNOWN,
            "5-10 USD": MALFORMED,
            "1e3 USD": MALFORMED,
            "12 34 USD": MALFORMED,
            "1,23,4 USD": MALFORMED,
            "1.234.56 EUR": MALFORMED,
            "1,234.567,89 EUR": MALFORMED,
            "1,234 567 EUR": MALFORMED,
            "1..5 USD": MALFORMED,
            "5 USD 6 EUR": MALFORMED,
            "USD.50": Fails("could end the currency"),
            "--5 EUR": SIGN,
            "(-5) EUR": SIGN,
            "(5 EUR": SIGN,
            "5- EUR": SIGN,
            "5+ EUR": SIGN,
            "": Fails("no amount"),
            "free": Fails("no amount"),
            "9" * 500 + " USD": Fails("too long"),
            True: Fails("neither text nor a number"),
        },
    )
    assert "19.99" not in result.output + str(result.report["failures"])


def test_decimal_settles_what_is_ambiguous_and_is_never_overruled(programs):
    contradicts = Fails('do not fit "decimal"')
    table = {"1,234 EUR": "1234 EUR", "1.234 KWD": "1.234 KWD", "19,99 EUR": contradicts}
    check_prices(programs, table, decimal=".")
    table = {"1,234 EUR": "1.234 EUR", "1.234 EUR": "1234 EUR", "19.99 EUR": contradicts}
    check_prices(programs, table, decimal=",")


def test_default_currency_serves_only_symbols_that_can_mean_it(programs):
    table = {"$5": "5 CAD", "5": "5 CAD", 2.5: "2.5 CAD", "5 EUR": "5 EUR", "£5": "5 GBP", "5 kr": SHARED}
    check_prices(programs, table, default_currency="cad")
    check_prices(programs, {"$5": SHARED}, default_currency="EUR")
    check_prices(programs, {"£5": "5 EGP"}, default_currency="EGP")
    check_prices(programs, {"Rs.500": "500 INR", "Rs .50": "0.50 INR"}, default_currency="INR")


def test_symbols(programs):
    symbols = {"$": "AUD", "kr": "SEK", "BTC": "BTC", "US dollars": "usd", "RUR": "RUB"}
    table = {
        "$5": "5 AUD",
        "$5 USD": "5 USD",
        "5 Kr": "5 SEK",
        "0.0001 btc": "0.0001 BTC",
        "5 US Dollars": "5 USD",
        "5.00 RUR": "5.00 RUB",
    }
    check_prices(programs, table, symbols=symbols)


def test_random_prices_in_every_style_keep_their_value(programs):
    rng = random.Random(7)
    table = {}
    for _ in range(2000):
        amount = Decimal(rng.randrange(10 ** rng.randint(1, 14))).scaleb(-2) * rng.choice([1, -1]) + 0
        group, point = rng.choice([",.", ".,", " ,", "'.", "\u00a0,", ("", "."), ("", ",")])
        number = f"{amount:,}".translate({ord(","): group, ord("."): point})
        table[rng.choice(["{} EUR", "€{}", "{}\u00a0€", "eur {}"]).format(number)] = f"{amount} EUR"
    check_prices(programs, table)


def test_shapes_of_documents(programs):
    result = check_table(
        programs,
        {"price_split": {"field": "price", "default_currency": "USD"}},
        [
            ('{"a":1.0,"price":"1 EUR","z":1e2}', '{"a":1.0,"z":1e2,"amount":1,"currency":"EUR"}'),
            ('{"pr\\u0069ce":"\\u20ac1"}', '{"amount":1,"currency":"EUR"}'),
            ('{"price":19.990}', '{"amount":19.990,"currency":"USD"}'),
            ('{"price":["1 EUR",null,2]}', '{"amount":[1,null,2],"currency":["EUR",null,"USD"]}'),
            ('{"price":null}', SAME),
            ("{}", SAME),
            ({"price": "1 EUR", "amount": 3}, Fails('"amount" already exists')),
            ({"price": "1 EUR", "currency": "EUR"}, Fails('"currency" already exists')),
            ({"price": {"value": 1}}, Fails("neither text nor a number")),
        ],
    )
    counts = result.report["transforms"][0]
    assert (counts["changed"], counts["missed"], counts["failed"]) == (4, 2, 3)


def test_results_stay_beside_a_nested_price(programs):
    items = {"items": [{"price": "1 EUR"}, {"sku": "x"}, {"price": "2 USD"}]}
    split = {"items": [{"amount": 1, "currency": "EUR"}, {"sku": "x"}, {"amount": 2, "currency": "USD"}]}
    check_table(programs, {"price_split": "items.price"}, [(items, split)])


def test_targets_and_keep(programs):
    step = {"field": "p", "amount_field": "cost.value", "currency_field": "cost.unit", "keep": True}
    rows = [({"p": "1 EUR"}, {"p": "1 EUR", "cost": {"value": 1, "unit": "EUR"}})]
    check_table(programs, {"price_split": step}, rows)
    rows = [({"p": "1 EUR"}, {"p": 1, "currency": "EUR"})]
    check_table(programs, {"price_split": {"field": "p", "amount_field": "p"}}, rows)


@pytest.mark.parametrize(
    "on_error, expected",
    [
        ("keep", SAME),
        ("skip", SKIPPED),
        ({"default": "0 EUR"}, {"amount": 0, "currency": "EUR"}),
        ({"default": 0}, {"amount": 0, "currency": None}),
        ({"default": {"amount": -1, "currency": "XXX"}}, {"amount": -1, "currency": "XXX"}),
    ],
)
def test_on_error(programs, on_error, expected):
    step = {"price_split": {"field": "price", "on_error": on_error}}
    check_table(programs, step, [({"price": "ask us"}, expected)])


@pytest.mark.parametrize(
    "parameters, words",
    [
        ({"decimal": ";"}, '"decimal" must be'),
        ({"default_currency": "dollar"}, "no ISO 4217 code"),
        ({"symbols": {"$": 1}}, "must map each symbol"),
        ({"amount_field": "x", "currency_field": "x"}, "the same field"),
        ({"amount_field": "price", "keep": True}, "need fields other than"),
    ],
)
def test_wrong_parameters(programs, parameters, words):
    check_refused(programs, {"price_split": {"field": "price", **parameters}}, words)

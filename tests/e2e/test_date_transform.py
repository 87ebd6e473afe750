"""The date transform, and through it the host's dates and zones."""

import random
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from support.tables import Fails, check_refused, check_table

NO = Fails("not a real date")


def check_dates(programs, formats, table, **parameters):
    rows = [({"t": old}, new if isinstance(new, Fails) else {"t": new}) for old, new in table.items()]
    check_table(programs, {"date": {"field": "t", "formats": formats, **parameters}}, rows)


def test_iso_8601(programs):
    table = {
        "2024-02-29": "2024-02-29T00:00:00.000Z",
        "2024-02": "2024-02-01T00:00:00.000Z",
        " 2024-02-29 13:05 ": "2024-02-29T13:05:00.000Z",
        "2024-02-29T23:59:59,5-0130": "2024-03-01T01:29:59.500Z",
        "2024-01-01T00:00:00.123456789Z": "2024-01-01T00:00:00.123456789Z",
        "2024-07-01T12:00:00+02:00[Europe/Paris]": "2024-07-01T10:00:00.000Z",
        "1500-03-01": "1500-03-01T00:00:00.000Z",
    }
    wrong = ["2023-02-29", "1900-02-29", "2024-13-01", "2024-1-1", "2024-01-01T24:00", "2024-01-01T", ""]
    wrong += ["2024-01-01T10:00:60", "2024-01-01T10:00+19:00", "2024-01-01T10:00Zx", "20240101", True]
    check_dates(programs, ["ISO8601"], table | dict.fromkeys(wrong, NO))


def test_epoch_times(programs):
    table = {
        1700000000: "2023-11-14T22:13:20.000Z",
        "1700000000.25": "2023-11-14T22:13:20.250Z",
        "1.7E9": "2023-11-14T22:13:20.000Z",
        -0.5: "1969-12-31T23:59:59.500Z",
        1700000000000: NO,
    }
    check_dates(programs, ["UNIX"], table)
    table = {1700000000001: "2023-11-14T22:13:20.001Z", 7: "1970-01-01T00:00:00.007Z", "1e99": NO, "-": NO}
    check_dates(programs, "epoch_millis", table)


def test_patterns(programs):
    formats = [
        "dd/MM/yyyy[ HH:mm[:ss]]",
        "MMM d, yyyy h:mm a",
        "dd-MMM-yy",
        "EEE, dd MMM yyyy HH:mm:ss z",
        "yyyyMMdd",
        "yyyy-DDD 'o''clock' Hmm",
        "UNIX_MS",
    ]
    table = {
        "31/12/2024": "2024-12-31T00:00:00.000Z",
        "31/12/2024 08:30": "2024-12-31T08:30:00.000Z",
        "Sep 5, 2024 12:01 AM": "2024-09-05T00:01:00.000Z",
        "September 5, 2024 12:01 pm": "2024-09-05T12:01:00.000Z",
        "05-JAN-24": "2024-01-05T00:00:00.000Z",
        "Mon, 01 Jan 2024 00:00:00 GMT": "2024-01-01T00:00:00.000Z",
        "Mon, 01 Jan 2024 00:00:00 PST": "2024-01-01T08:00:00.000Z",
        "Mon, 01 Jan 2024 00:00:00 Asia/Tokyo": "2023-12-31T15:00:00.000Z",
        20240102: "2024-01-02T00:00:00.000Z",
        "2024-366 o'clock 930": "2024-12-31T09:30:00.000Z",
    }
    wrong = ["31/04/2024", "1/2/2024", "01/02/24", "Sep 5, 2024 13:01 PM", "2023-366 o'clock 930"]
    wrong += ["Tue, 01 Jan 2024 00:00:00 GMT", "Mon, 01 Jan 2024 00:00:00 BST"]
    check_dates(programs, formats, table | dict.fromkeys(wrong, NO))


def test_a_date_that_two_formats_read_differently(programs):
    formats = ["dd/MM/yyyy", "MM/dd/yyyy"]
    table = {"01/01/2024": "2024-01-01", "01/13/2024": "2024-01-13", "01/02/2024": Fails("ambiguous")}
    check_dates(programs, formats, table, output_format="date")
    check_dates(programs, formats, {"01/02/2024": "2024-02-01"}, output_format="date", first_match=True)


def test_locale(programs):
    table = {"3. März 2024": "Sonntag, 03.03.24"}
    check_dates(programs, ["d. MMMM yyyy"], table, locale="de-DE", output_format="EEEE, dd.MM.yy")


def test_changes_of_the_clocks(programs):
    table = {
        "2024-03-31T02:30": "2024-03-31T03:30:00.000+02:00",
        "2024-10-27T02:30": "2024-10-27T02:30:00.000+02:00",
        "2024-10-27T03:00": "2024-10-27T03:00:00.000+01:00",
        "2024-01-01T00:00Z": "2024-01-01T01:00:00.000+01:00",
        "9000-07-01T00:00Z": "9000-07-01T02:00:00.000+02:00",
    }
    check_dates(programs, ["ISO8601"], table, timezone="Europe/Berlin")


@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Australia/Lord_Howe"])
def test_random_times_agree_with_python(programs, zone):
    rng = random.Random(3)
    epoch = datetime(1970, 1, 1, tzinfo=timezone.utc)
    table = {}
    for _ in range(1000):
        millis = rng.randrange(-6 * 10**13, 25 * 10**13) if zone == "UTC" else rng.randrange(2 * 10**12)
        local = (epoch + timedelta(milliseconds=millis)).astimezone(ZoneInfo(zone))
        table[millis] = local.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    check_dates(programs, ["UNIX_MS"], table, timezone=zone)
    back = {text: str(millis) for millis, text in table.items()}
    check_dates(programs, ["ISO8601"], back, output_format="UNIX_MS")


@pytest.mark.parametrize(
    "parameters, words",
    [
        ({"formats": []}, "is empty"),
        ({"formats": ["yyyy-MM-ddTHH"]}, "single quotes"),
        ({"formats": ["YYYY-MM-dd"]}, "write y"),
        ({"formats": ["yyyy-MM-DD"]}, "write d"),
        ({"formats": ["yyyy-mm-dd"]}, "no month"),
        ({"formats": ["yyyy-MM-dd hh:mm"]}, "12-hour clock"),
        ({"formats": ["MMM d"]}, "no year"),
        ({"formats": ["yyyy['"]}, "quote is not closed"),
        ({"formats": ["yyyy MMM"], "locale": "nowhere"}, "locale is unknown"),
        ({"formats": ["ISO8601"], "timezone": "Europe/Berlim"}, "Europe/Berlim"),
    ],
)
def test_wrong_parameters(programs, parameters, words):
    check_refused(programs, {"date": {"field": "t", **parameters}}, words)

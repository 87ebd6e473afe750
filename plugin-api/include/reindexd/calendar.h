/* Days of the proleptic Gregorian calendar, counted from 1970-01-01, for computing with an RxTime. Unlike
 * gmtime_r and timegm these take no lock, so threads do not wait for one another. They need no host. */
#ifndef REINDEXD_CALENDAR_H
#define REINDEXD_CALENDAR_H

#include <stdint.h>

#define RX_SECONDS_PER_DAY INT64_C(86400)
#define RX_DAYS_PER_400_YEARS INT64_C(146097)

/* Both conversions start the year in March, which puts the leap day last. */
#define RX_DAYS_FROM_MARCH_OF_YEAR_0 719468

typedef struct RxDay {
    int64_t year;
    int64_t month; /* 1 to 12 */
    int64_t day;   /* 1 to 31 */
} RxDay;

/* Both take a positive divisor. */
static inline int64_t rx_floor_divide(int64_t dividend, int64_t divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t rx_floor_modulo(int64_t dividend, int64_t divisor) {
    return dividend % divisor + (dividend % divisor < 0 ? divisor : 0);
}

/* Moves the years out of a month that is not 1 to 12. */
static inline RxDay rx_roll_month(RxDay date) {
    if (date.month < 1 || date.month > 12) {
        date.year += rx_floor_divide(date.month - 1, 12);
        date.month = rx_floor_modulo(date.month - 1, 12) + 1;
    }
    return date;
}

/* Here and below, months and days out of range roll over. */
static inline int64_t rx_month_length(RxDay date) {
    date = rx_roll_month(date);
    if (date.month == 2)
        return 28 + (date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0));
    return 30 + ((date.month + date.month / 8) & 1);
}

static inline int64_t rx_count_days(RxDay date) {
    date = rx_roll_month(date);
    int64_t year = date.year - (date.month <= 2);
    int64_t leap_days = rx_floor_divide(year, 4) - rx_floor_divide(year, 100) + rx_floor_divide(year, 400);
    unsigned days_before_month = (153 * (((unsigned)date.month + 9) % 12) + 2) / 5;
    return year * 365 + leap_days + days_before_month + date.day - 1 - RX_DAYS_FROM_MARCH_OF_YEAR_0;
}

static inline RxDay rx_day_at(int64_t days) {
    int64_t quarter_days = 4 * (days + RX_DAYS_FROM_MARCH_OF_YEAR_0) + 3;
    int64_t century = rx_floor_divide(quarter_days, RX_DAYS_PER_400_YEARS);
    unsigned in_century = (unsigned)(quarter_days - century * RX_DAYS_PER_400_YEARS) | 3;
    unsigned in_year = in_century % 1461 / 4;
    unsigned month = (5 * in_year + 2) / 153;
    RxDay date = {century * 100 + in_century / 1461 + (month >= 10), (month + 2) % 12 + 1,
                  in_year - (153 * month + 2) / 5 + 1};
    return date;
}

static inline int64_t rx_day_of_year(int64_t days) {
    RxDay eve = {rx_day_at(days).year, 1, 0};
    return days - rx_count_days(eve);
}

/* 1 for Monday to 7 for Sunday. */
static inline int rx_weekday(int64_t days) {
    return (int)rx_floor_modulo(days + 3, 7) + 1;
}

#endif

/* Days of the proleptic Gregorian calendar, counted from 1970-01-01. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SECONDS_PER_DAY 86400
#define DAYS_PER_400_YEARS 146097

typedef struct CalendarDay {
    int year;
    int month; /* 1 to 12 */
    int day;   /* 1 to 31 */
} CalendarDay;

static inline int64_t floor_divide(int64_t dividend, int64_t divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int calendar_month_length(int year, int month) {
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return 30 + ((month + month / 8) & 1);
}

/* Both conversions start the year in March, which puts the leap day last. */
#define DAYS_FROM_MARCH_OF_YEAR_0 719468

static inline int64_t calendar_to_days(CalendarDay date) {
    int64_t year = date.year - (date.month <= 2);
    int64_t leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
    int days_before_month = (153 * ((date.month + 9) % 12) + 2) / 5;
    return year * 365 + leap_days + days_before_month + date.day - 1 - DAYS_FROM_MARCH_OF_YEAR_0;
}

static inline CalendarDay calendar_from_days(int64_t days) {
    int64_t quarter_days = 4 * (days + DAYS_FROM_MARCH_OF_YEAR_0) + 3;
    int64_t century = floor_divide(quarter_days, DAYS_PER_400_YEARS);
    int in_century = (int)(quarter_days - century * DAYS_PER_400_YEARS) | 3;
    int in_year = in_century % 1461 / 4;
    int month = (5 * in_year + 2) / 153;
    return (CalendarDay){.year = (int)(century * 100) + in_century / 1461 + (month >= 10),
                         .month = (month + 2) % 12 + 1,
                         .day = in_year - (153 * month + 2) / 5 + 1};
}

/* 1 for Monday to 7 for Sunday. */
static inline int calendar_weekday(int64_t days) {
    return (int)(days + 3 - floor_divide(days + 3, 7) * 7) + 1;
}

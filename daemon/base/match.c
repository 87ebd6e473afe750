#include "base/match.h"

#include <ctype.h>

#include "base/macro.h"

#define LONGEST_NAME 64

bool match_wildcard(Slice pattern, Slice text) {
    size_t at = 0;
    size_t after_star = 0; /* only the last star ever needs to take more */
    size_t star_end = 0;
    for (size_t i = 0; i < text.size;) {
        if (at < pattern.size && pattern.data[at] == '*') {
            after_star = ++at;
            star_end = i;
        } else if (at < pattern.size && pattern.data[at] == text.data[i]) {
            at++;
            i++;
        } else if (after_star > 0) {
            at = after_star;
            i = ++star_end;
        } else {
            return false;
        }
    }
    while (at < pattern.size && pattern.data[at] == '*')
        at++;
    return at == pattern.size;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t match_distance(Slice a, Slice b) {
    if (a.size > LONGEST_NAME || b.size > LONGEST_NAME)
        return SIZE_MAX;

    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            size_t changed = cost[i - 1][j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]);
            best = MIN(best, changed);
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.size][b.size];
}

void nearest_consider(Nearest *nearest, const char *candidate) {
    size_t distance = match_distance(slice_of(nearest->word), slice_of(candidate));
    if (distance > strlen(candidate) / 3 + 1 || (nearest->best && distance >= nearest->distance))
        return;
    nearest->best = candidate;
    nearest->distance = distance;
}

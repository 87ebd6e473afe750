/* Rewrites a Java regular expression for the host, whose syntax is Perl's. */
#pragma once

#include "runtime/text.h"

/* `flags` are the letters after the literal. The result needs no flags. Refuses what it cannot express. */
Value regex_translate(Runtime *rt, Value java, const char *flags);

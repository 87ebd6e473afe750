#include "pipeline/suspects.h"

#include <inttypes.h>
#include <signal.h>

#include "base/log.h"
#include "base/memory.h"
#include "job/job.h"

#define KEY_PREFIX "suspect/"
#define STRIKES_TO_CONVICT 2

/* Each conviction costs two workers, and counts as a reject only once its whole batch gets through. */
#define SPARE_CONVICTIONS 8
#define MOST_SUSPECTS 1000

typedef struct Suspect {
    uint64_t document;
    size_t step;
    _Atomic int strikes;
    bool timed_out;
} Suspect;

typedef struct Sighting {
    uint64_t document;
    uint32_t step;
    int64_t for_ms;
} Sighting;

struct Suspects {
    const Chain *chain;
    State *state;
    Progress *progress;
    int64_t timeout_ms;
    Suspect *list; /* fixed once open */
    size_t count;
    size_t capacity;
    pthread_rwlock_t alone;
    Sighting sightings[MAX_LANES];
};

static Suspect *find(const Suspects *suspects, uint64_t document) {
    for (size_t i = 0; i < suspects->count; i++)
        if (suspects->list[i].document == document)
            return &suspects->list[i];
    return NULL;
}

static Suspect *add(Suspects *suspects, uint64_t document) {
    GROW(suspects->list, suspects->capacity, suspects->count + 1);
    suspects->list[suspects->count] = (Suspect){.document = document};
    return &suspects->list[suspects->count++];
}

static int store(const Suspects *suspects, uint64_t document, const Suspect *suspect, Error *error) {
    _cleanup_free_ char *key = xasprintf(KEY_PREFIX "%" PRIx64, document);
    json_auto_t *value =
        suspect ? json_pack("[iib]", (int)suspect->step, (int)suspect->strikes, suspect->timed_out) : NULL;
    return state_put(suspects->state, key, value, error);
}

static int load(Suspects *suspects, Error *error) {
    json_auto_t *entries = NULL;
    int r = state_list(suspects->state, KEY_PREFIX, &entries, error);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (entries, key, value) {
        Suspect *suspect = add(suspects, strtoull(key, NULL, 16));
        suspect->step = (size_t)json_integer_value(json_array_get(value, 0));
        suspect->strikes = (int)json_integer_value(json_array_get(value, 1));
        suspect->timed_out = json_is_true(json_array_get(value, 2));
    }
    return r;
}

/* Returns how many it found. */
static int round_up(Suspects *suspects, Error *error) {
    LaneWatch *lanes = suspects->progress->lanes;
    bool hang = false;
    for (size_t i = 0; i < MAX_LANES; i++)
        hang |= lanes[i].timed_out;

    int found = 0;
    for (size_t i = 0; i < MAX_LANES; i++) {
        uint32_t step = atomic_exchange(&lanes[i].step, 0);
        bool timed_out = atomic_exchange(&lanes[i].timed_out, false);
        if (step == 0 || timed_out != hang)
            continue;
        Suspect *suspect = find(suspects, lanes[i].document);
        if (!suspect)
            suspect = add(suspects, lanes[i].document);
        *suspect = (Suspect){suspect->document, step - 1, suspect->strikes + 1, timed_out};
        int r = store(suspects, suspect->document, suspect, error);
        if (r < 0)
            return r;
        found++;
    }
    return found;
}

static const char *step_name(const Suspects *suspects, size_t step) {
    /* A replay's job may have fewer steps than the one that crashed. */
    return step < chain_traits(suspects->chain)->steps ? chain_step_name(suspects->chain, step) : "unknown";
}

static int give_up(Suspects *suspects, Error *error) {
    for (size_t i = 0; i < suspects->count; i++) {
        int r = store(suspects, suspects->list[i].document, NULL, error);
        if (r < 0)
            return r;
    }
    int r = state_commit(suspects->state, error);
    if (r < 0)
        return r;
    const Suspect *last = &suspects->list[suspects->count - 1];
    error_format(error, -ENOEXEC, "plugin \"%s\" %s on one document after another",
                 step_name(suspects, last->step), last->timed_out ? "hangs" : "crashes");
    return error_hint(error, "Mend the plugin; `reindexctl plan` tries it on a few documents.");
}

static bool past_tolerating(const Suspects *suspects, const Job *job) {
    int64_t convicted = 0;
    for (size_t i = 0; i < suspects->count; i++)
        convicted += suspects->list[i].strikes >= STRIKES_TO_CONVICT;
    return suspects->count > MOST_SUSPECTS ||
           (job->max_failures != JOB_UNLIMITED && convicted - SPARE_CONVICTIONS > job->max_failures);
}

int suspects_open(const Job *job, const Config *config, const Chain *chain, State *state, Progress *progress,
                  Suspects **ret_suspects, Error *error) {
    Suspects *suspects = xmalloc(sizeof *suspects);
    *suspects = (Suspects){.chain = chain,
                           .state = state,
                           .progress = progress,
                           .timeout_ms = config->plugin_timeout_ms,
                           .alone = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
    *ret_suspects = suspects;

    int r = load(suspects, error);
    if (r < 0 || (r = round_up(suspects, error)) <= 0)
        return r;
    if (past_tolerating(suspects, job))
        return give_up(suspects, error);
    progress->advances++;
    return state_commit(state, error);
}

void suspects_close(Suspects *suspects) {
    if (suspects)
        free(suspects->list);
    free(suspects);
}

static void reject(const Suspects *suspects, const Suspect *suspect, Hit *hit, Arena *arena) {
    const char *name = step_name(suspects, suspect->step);
    Failure failure = {
        .stage = name,
        .type = suspect->timed_out ? "plugin_timeout" : "plugin_crash",
        .reason = arena_printf(arena, "plugin \"%s\" %s on this document, twice", name,
                               suspect->timed_out ? "ran past plugin_timeout" : "crashed"),
        .id_is_secret = true,
    };
    hit_fail(hit, arena, OUTCOME_REJECTED, &failure);
}

int suspects_apply(Suspects *suspects, ChainThread *thread, LaneWatch *watch, uint64_t document, Hit *hit,
                   Arena *arena, StepCounts *counts, Error *error) {
    atomic_store_explicit(&watch->document, document, memory_order_relaxed);
    if (suspects->count == 0)
        return chain_apply(thread, hit, arena, counts, error);

    const Suspect *suspect = find(suspects, document);
    if (suspect && suspect->strikes >= STRIKES_TO_CONVICT) {
        reject(suspects, suspect, hit, arena);
        if (suspect->step < chain_traits(suspects->chain)->steps)
            counts[suspect->step].failed++;
        return 0;
    }
    if (suspect)
        pthread_rwlock_wrlock(&suspects->alone);
    else
        pthread_rwlock_rdlock(&suspects->alone);
    int r = chain_apply(thread, hit, arena, counts, error);
    pthread_rwlock_unlock(&suspects->alone);
    return r;
}

int suspects_release(Suspects *suspects, const DocumentKey *keys, size_t count, Error *error) {
    int r = 0;
    for (size_t i = 0; r == 0 && suspects->count > 0 && i < count; i++) {
        Suspect *suspect = find(suspects, keys[i].low);
        if (!suspect)
            continue;
        suspect->strikes = 0;
        r = store(suspects, suspect->document, NULL, error);
    }
    return r;
}

void suspects_patrol(Suspects *suspects, int64_t elapsed_ms) {
    for (size_t i = 0; i < MAX_LANES; i++) {
        LaneWatch *watch = &suspects->progress->lanes[i];
        Sighting now = {.document = watch->document, .step = watch->step};
        Sighting *before = &suspects->sightings[i];
        if (now.step != 0 && now.step == before->step && now.document == before->document)
            now.for_ms = before->for_ms + elapsed_ms;
        *before = now;
        if (now.step == 0 || now.for_ms < suspects->timeout_ms)
            continue;
        log_warning("plugin \"%s\" has spent %" PRId64 " ms on one document: restarting the worker",
                    step_name(suspects, now.step - 1), now.for_ms);
        watch->timed_out = true;
        (void)raise(SIGKILL);
    }
}

/* What lies behind the names that a job writes to. */
#pragma once

#include "cluster/cluster.h"

typedef enum Kind {
    KIND_UNSURVEYED,
    KIND_MISSING,
    KIND_INDEX,
    KIND_ALIAS,
    KIND_DATA_STREAM,
    KIND_SECRET, /* the account may not ask */
} Kind;

typedef struct Survey {
    Kind kind;
    char *index;      /* the concrete index that takes the writes; the name itself where there is none */
    bool streamed;    /* that index backs a data stream */
    bool aliased;     /* or has an alias */
    json_t *settings; /* flat */
    json_t *mappings; /* as the server has them */
} Survey;

/* Fills surveys[i] for names[i]. It changes nothing. */
int survey_names(Cluster *cluster, const json_t *names, Survey *const *surveys, Error *error);
int survey_name(Cluster *cluster, const char *name, Survey *survey, Error *error);
void survey_done(Survey *survey);

static inline const char *survey_uuid(const Survey *survey) {
    return json_text_at(survey->settings, "index.uuid");
}

/* Gives {INDEX: [the highest _seq_no of each shard]}, leaving out those that the server would not tell. */
int survey_seq_nos(Cluster *cluster, const json_t *indices, json_t **ret_seq_nos, Error *error);

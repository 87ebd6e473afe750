/* The index templates of the destination, and what they would give a new index. */
#pragma once

#include "cluster/cluster.h"

typedef struct Template {
    const char *name; /* NULL if none matches; lasts as long as the templates */
    bool data_stream;
    bool aliased;
    json_t *mapping;  /* without a type wrapper */
    json_t *settings; /* flat */
} Template;

/* Gives them all, in a form for template_match(). Those that the account may not see are left out. */
int templates_fetch(Cluster *cluster, json_t **ret_templates, Error *error);

void template_match(const json_t *templates, const char *index, Template *ret_template);
void template_done(Template *template);

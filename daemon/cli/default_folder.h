/* The folders that `reindexctl run` keeps its jobs in where there is no --state. */
#pragma once

#include "cli/options.h"
#include "supervise/folder.h"

/* The same command finds the same folder: it is named for the job file, the directory and the clusters. */
int default_folder_path(const char *id, const JobText *job, const Config *config, char **ret_path,
                        Error *error);

/* Notes the configuration's `retention` in this folder's report, and removes the folders beside it whose own
 * has run out. */
void default_folder_apply_retention(Folder *folder, const Config *config);

/* A job's folder, in the spool or wherever `--state` puts it. */
#pragma once

#include "job/job.h"
#include "job/report.h"
#include "worker/order.h"

#define FOLDER_ID_SIZE 128
#define FOLDER_JOB_FILE "job.json"
#define FOLDER_PRIVATE_FILE "job.private"

typedef struct Folder {
    char *path;
    json_t *report;
    Page *page;
    int lock_fd;
} Folder;

/* The id for a job file of this name: without its folder and ".json", and fit to be a folder's name. */
char *folder_id_for(const char *file_name);

/* Takes the reference to a report that is not saved yet. NULL loads the folder's own. */
int folder_open(const char *path, json_t *report, Folder **ret_folder, Error *error);
void folder_close(Folder *folder);
DEFINE_CLEANUP(Folder, folder_close)

/* A supervisor holds this lock until it closes the folder. -EBUSY if another has it. */
int folder_lock(Folder *folder, Error *error);

/* Writes the report with the page's counters. */
int folder_save(Folder *folder, Error *error);

/* Keeps the job's text where only the owner reads it, and job.json unless `job` is NULL. */
int folder_store_job(const char *path, Slice text, const Job *job, Error *error);

/* Keeps a job that stands in for the stored one during the next task. An absent text removes it. */
int folder_store_stand_in(const Folder *folder, Slice text, Error *error);

/* The text that the next worker gets. */
int folder_read_job(const Folder *folder, Buffer *ret_text, Error *error);

/* Notes in the report what a job copies from and to. Its own rate replaces any other. */
void folder_describe_job(Folder *folder, const Job *job);

/* Sets room aside, so that the report can be written even if the job fills the disk. */
void folder_reserve_room(const Folder *folder);

/* Gives that room back, and removes what the report's state no longer needs, such as a password. */
void folder_release_room(const Folder *folder);
void folder_tidy(const Folder *folder);

/* Removes a job's own files, and nothing else that lies beside them. */
int folder_clear(const char *path, Error *error);

/* Also removes the report and the page, and then the folder unless it holds something else. */
int folder_remove(const char *path, Error *error);

/* The task that the job's next worker has. */
Task folder_task(const Folder *folder);

/* A new report of how things stand this moment. */
json_t *folder_status(const Folder *folder);

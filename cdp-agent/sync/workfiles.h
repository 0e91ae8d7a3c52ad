/* The three files of a work folder, and the Work that they hold together. */
#pragma once

#include "cdp-agent/sync/work.h"
#include "cdp-agent/sync/workdir.h"

#define BASE_FILE "base.json"
#define WORKING_FILE "working.json"
#define FINAL_FILE "final.json"

bool workfiles_exist(const Workdir *dir);

/* From base.json and the newer of the other two; empty if there is none. It saves to working.json in `dir`,
 * which must outlive it. A file that is damaged is an error, and stays as it is. */
Work *workfiles_load(Workdir *dir, GError **error);

/* The same, but a folder with no files is an error too. */
Work *workfiles_load_staged(Workdir *dir, GError **error);

/* Fails if the work is known to be someone else's. */
bool workfiles_check_owner(const Workdir *dir, const Work *work, const Owner *owner, GError **error);

/* Saves to working.json and final.json. */
bool workfiles_finish(const Workdir *dir, const Work *work, GError **error);

/* Makes a snapshot the folder's only file. */
bool workfiles_stage(const Workdir *dir, const Snapshot *snapshot, GError **error);

/* After a pull: brings every file up to date, so that none keeps what has been cleared. */
bool workfiles_refresh(const Workdir *dir, const Work *work, GError **error);

/* Leaves working.json alone, which must be up to date. */
bool workfiles_remove_others(const Workdir *dir, GError **error);
bool workfiles_remove(const Workdir *dir, GError **error);

/* The worker's one thread that never waits on a cluster or a plugin. It turns signals, the supervisor's
 * death and demands into a Stop, holds the worker to its deadline, and measures the job's pace. */
#pragma once

#include "base/stop.h"
#include "job/page.h"
#include "worker/order.h"

typedef struct Monitor Monitor;

/* Call it before any other thread starts. */
int monitor_start(const Order *order, Stop *stop, Monitor **ret_monitor, Error *error);

/* Begins to watch the page, which must outlive the monitor. */
void monitor_watch(Monitor *monitor, Page *page);

/* Does not return. */
typedef void (*MonitorHang)(const Error *hang);

/* From now on, calls `on_hang` on the monitor's thread if vigil_patrol finds one. Call it only once. */
void monitor_patrol(Monitor *monitor, int64_t timeout_ms, MonitorHang on_hang);

void monitor_free(Monitor *monitor);
DEFINE_CLEANUP(Monitor, monitor_free)

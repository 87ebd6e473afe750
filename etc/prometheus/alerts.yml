groups:
  - name: reindexd
    rules:
      - alert: ReindexdJobFailed
        expr: increase(reindexd_jobs_finished_total{state="failed"}[1h]) > 0
        labels: { severity: critical }
        annotations:
          summary: A job failed within the last hour. reindexctl status --all names it.

      # A paused job stands still on purpose, and one that follows or is throttled may have nothing to do.
      - alert: ReindexdJobStalled
        expr: >
          time() - reindexd_job_last_progress_timestamp_seconds > 900
          and ignoring (state) reindexd_job_state{state="running"} == 1
        labels: { severity: critical }
        annotations:
          summary: Job {{ $labels.job_id }} has made no progress for 15 minutes.

      # Not increase(): a short job has all its rejects by the first scrape.
      - alert: ReindexdDocumentsRejected
        expr: >
          reindexd_job_documents_total{outcome="rejected"} > 0
          unless reindexd_job_documents_total == reindexd_job_documents_total offset 1h
        labels: { severity: warning }
        annotations:
          summary: Job {{ $labels.job_id }} rejected documents. See its rejects.ndjson.

      - alert: ReindexdFollowLagging
        expr: reindexd_job_follow_lag_seconds > 60
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Job {{ $labels.job_id }} is over a minute behind its source.

      - alert: ReindexdReloadFailed
        expr: reindexd_config_last_reload_successful == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The configuration on disk is bad, so the next start will fail. Run reindexd --check.

      - alert: ReindexdSpoolUnwritable
        expr: reindexd_spool_writable == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The spool cannot be written. Check its disk.

# promtool test rules etc/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a failure alerts for an hour
    interval: 1m
    input_series:
      - { series: 'reindexd_jobs_finished_total{state="failed"}', values: 0x9 1x90 }
      - { series: 'reindexd_jobs_finished_total{state="cancelled"}', values: 0+1x99 }
    alert_rule_test:
      - { alertname: ReindexdJobFailed, eval_time: 9m }
      - alertname: ReindexdJobFailed
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: critical, state: failed }
            exp_annotations: { summary: A job failed within the last hour. reindexctl status --all names it. }
      - { alertname: ReindexdJobFailed, eval_time: 75m }

  - name: only a running job that stands still is stalled
    interval: 1m
    input_series:
      - { series: 'reindexd_job_last_progress_timestamp_seconds{job_id="stuck"}', values: 0x30 }
      - { series: 'reindexd_job_state{job_id="stuck",state="running"}', values: 1x30 }
      - { series: 'reindexd_job_last_progress_timestamp_seconds{job_id="busy"}', values: 0+60x30 }
      - { series: 'reindexd_job_state{job_id="busy",state="running"}', values: 1x30 }
      - { series: 'reindexd_job_last_progress_timestamp_seconds{job_id="paused"}', values: 0x30 }
      - { series: 'reindexd_job_state{job_id="paused",state="paused"}', values: 1x30 }
    alert_rule_test:
      - { alertname: ReindexdJobStalled, eval_time: 14m }
      - alertname: ReindexdJobStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical, job_id: stuck }
            exp_annotations: { summary: Job stuck has made no progress for 15 minutes. }

  - name: rejects alert for an hour, even those there at the first scrape
    interval: 1m
    input_series:
      - { series: 'reindexd_job_documents_total{job_id="short",outcome="rejected"}', values: _x5 3x90 }
      - { series: 'reindexd_job_documents_total{job_id="clean",outcome="rejected"}', values: 0x95 }
      - { series: 'reindexd_job_documents_total{job_id="clean",outcome="created"}', values: 0+9x95 }
    alert_rule_test:
      - alertname: ReindexdDocumentsRejected
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, job_id: short, outcome: rejected }
            exp_annotations: { summary: Job short rejected documents. See its rejects.ndjson. }
      - { alertname: ReindexdDocumentsRejected, eval_time: 70m }

  - name: lag alerts only when it lasts
    interval: 1m
    input_series:
      - { series: 'reindexd_job_follow_lag_seconds{job_id="behind"}', values: 90x20 }
      - { series: 'reindexd_job_follow_lag_seconds{job_id="spike"}', values: 1x8 300x4 1x8 }
    alert_rule_test:
      - alertname: ReindexdFollowLagging
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job_id: behind }
            exp_annotations: { summary: Job behind is over a minute behind its source. }

  - name: a bad configuration and a full disk
    interval: 1m
    input_series:
      - { series: reindexd_config_last_reload_successful, values: 1x9 0x10 }
      - { series: reindexd_spool_writable, values: 1x9 0x10 }
    alert_rule_test:
      - { alertname: ReindexdReloadFailed, eval_time: 9m }
      - { alertname: ReindexdSpoolUnwritable, eval_time: 9m }
      - alertname: ReindexdReloadFailed
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The configuration on disk is bad, so the next start will fail. Run reindexd --check.
      - alertname: ReindexdSpoolUnwritable
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: The spool cannot be written. Check its disk. }

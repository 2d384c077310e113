groups:
  # Freshet's own troubles, for those who send every alert through Alertmanager. They have already lasted, so none needs `for`.
  - name: freshet-troubles
    rules:
      - alert: FreshetTrouble
        expr: freshet_troubles{kind!~"source|hub|checker"} > 0
        labels: {severity: critical}
        annotations:
          summary: "Freshet has a trouble of the kind {{ $labels.kind }}"
          description: "`freshet alerts` says what happened and what to do."
      - alert: FreshetTroubleElsewhere
        expr: freshet_troubles{kind=~"source|hub|checker"} > 0
        labels: {severity: warning}
        annotations:
          summary: "Troubles of the kind {{ $labels.kind }}: {{ $value }}"
          description: "`freshet alerts` lists them."

  # What Freshet cannot tell of itself, or cannot see coming.
  - name: freshet-service
    rules:
      - alert: FreshetDown
        expr: up{job="freshet"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Freshet does not answer, or refuses the token"
      - alert: FreshetSearchDown
        expr: freshet_search_up == 0 and freshet_store_pages > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "There are pages, but no version answers"
          description: "`freshet status` says why."
      - alert: FreshetAlertsDoNotGetOut
        expr: freshet_alert_channel_failing == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.channel }} fails"
          description: "`freshet alerts test` says why."
      - alert: FreshetSearchesFail
        expr: rate(freshet_search_failures_total[10m]) > 0.01 * rate(freshet_search_duration_seconds_count[10m])
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "More than 1% of searches fail"
      - alert: FreshetSearchIsSlow
        expr: histogram_quantile(0.95, rate(freshet_search_duration_seconds_bucket[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The 95th percentile of searches is {{ $value | humanizeDuration }}"
      - alert: FreshetIsOverloaded
        expr: rate(freshet_search_shed_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Searches are being refused with 503"
      - alert: FreshetCrawlHasStalled
        expr: time() - freshet_crawl_last_run_timestamp_seconds > 3600
        labels: {severity: warning}
        annotations:
          summary: "No crawl run has ended for {{ $value | humanizeDuration }}"
      - alert: FreshetVersionIsOld
        expr: time() - freshet_live_version_timestamp_seconds > 2 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The live version is {{ $value | humanizeDuration }} old"
          description: "`freshet versions` says why. After a rollback, releases wait for `freshet build`."
      - alert: FreshetDeliveriesPileUp
        expr: freshet_hub_waiting_deliveries > 1000
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} deliveries wait"
          description: "`freshet track list` shows whose."
      - alert: FreshetDiskWillBeLow
        expr: predict_linear(freshet_disk_free_bytes[2d], 7 * 86400) < freshet_disk_min_free_bytes
        for: 12h
        labels: {severity: warning}
        annotations:
          summary: "At this pace the disk is too full for new pages within a week"
      - alert: FreshetBudgetIsNear
        expr: freshet_disk_needed_bytes / freshet_disk_budget_bytes > 0.9
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of disk.budget is spoken for"

# The rules take one scrape job to be one service. Without the Prometheus Operator, `spec` alone is a rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: tenantry
  namespace: tenantry-system
spec:
  groups:
    - name: tenantry
      rules:
        - alert: TenantryNoLeader
          expr: max by (job) (tenantry_leader) == 0 or absent(tenantry_leader)
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No watcher leads, so nothing is applied.
            description: Check that a watcher runs and is scraped, and read its /readyz.
        - alert: TenantryNotReady
          expr: tenantry_ready == 0
          for: 10m
          labels: { severity: critical }
          annotations:
            summary: Tenantry at {{ $labels.instance }} is not ready.
            description: Its /readyz gives the reason, and "tenantry doctor" the fix.
        - alert: TenantryInstanceNotReady
          # A service of several instances stays ready while one cluster is down.
          expr: tenantry_instance_ready == 0
          for: 15m
          labels: { severity: critical }
          annotations:
            summary: The instance {{ $labels.instance_name }} is not being synced.
            description: The watcher's /readyz gives the reason.
        - alert: TenantrySyncStale
          # An idle leader makes a pass at every --resync. The time is 0 until its first has finished.
          expr: time() - max by (job) (tenantry_last_sync_timestamp_seconds > 0) > 1800
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No sync has finished for {{ $value | humanizeDuration }}.
            description: Read the leader's /readyz and its log.
        - alert: TenantryUnitsFailed
          expr: max by (job) (tenantry_units{state="Failed"}) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: 'Units that keep failing: {{ $value }}.'
            description: Find them with "tenantry status", and the cause with "tenantry explain".
        - alert: TenantryUnitsBlocked
          expr: max by (job) (tenantry_units{state="Blocked"}) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: 'Units that wait for a correction or a confirmation: {{ $value }}.'
            description: Find them with "tenantry status". They are not retried until their input changes.
        - alert: TenantryWatchRunsFailing
          # A watch stays Ready while only some objects fail. Each is retried at least every 5 minutes.
          expr: sum by (job, unit) (increase(tenantry_watch_runs_total{result="failed"}[15m])) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: Runs of {{ $labels.unit }} keep failing.
            description: '"tenantry status" counts the objects that fail, and gives the first cause.'
        - alert: TenantryRolloutHalted
          expr: max by (job) (tenantry_rollouts{state="Halted"}) > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: 'Rollouts that have halted: {{ $value }}.'
            description: '"tenantry status" says why. Revert or fix the commit, or promote it.'
        - alert: TenantryErrors
          expr: sum by (job, source) (increase(tenantry_errors_total[10m])) > 0
          for: 20m
          labels: { severity: warning }
          annotations:
            summary: Errors from {{ $labels.source }} keep coming.
            description: The leader's log has each one.
        - alert: TenantryQueueBacklog
          # Ansible's queues are left out, as one play may take hours.
          expr: max by (job, queue) (tenantry_queue_jobs{state="waiting",queue=~"render|apply|report"}) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: Jobs have been waiting in the {{ $labels.queue }} queue for half an hour.
            description: Check its workers, or add some.
        - alert: TenantrySlowCommits
          expr: histogram_quantile(0.9, sum by (job, le) (rate(tenantry_commit_to_applied_seconds_bucket[1h]))) > 120
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: One commit in ten takes {{ $value | humanizeDuration }} or more to apply.
            description: See which queue has jobs waiting, and add workers for it.
        - alert: TenantryNotificationsDropped
          expr: sum by (job) (increase(tenantry_notifications_total{outcome="dropped"}[1h])) > 0
          labels: { severity: warning }
          annotations:
            summary: A notification was not delivered.
            description: The watcher's log has the receiver's answer. Check TENANTRY_NOTIFY_URL.

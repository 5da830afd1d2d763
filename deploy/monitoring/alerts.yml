# Prometheus rules for the output of `qshield report --prometheus`. Set the thresholds to suit your limits.
groups:
  - name: qshield
    rules:
      - alert: QshieldUserHeavy
        expr: sum by (user) (rate(qshield_user_real_commands_total[10m])) * 60 > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.user }} runs {{ $value | printf "%.0f" }} real status commands a minute'
      - alert: QshieldSiteHeavy
        expr: sum(rate(qshield_user_real_commands_total[10m])) * 60 > 600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'All users together run {{ $value | printf "%.0f" }} real status commands a minute'
      - alert: QshieldUserThrottled
        expr: sum by (user) (rate(qshield_user_throttled_total[10m])) * 60 > 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: 'Calls by {{ $labels.user }} keep waiting for the budget'
      - alert: QshieldUserWouldBeThrottled
        expr: sum by (user) (rate(qshield_user_would_throttle_total[10m])) * 60 > 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: 'The limits on trial would keep delaying {{ $labels.user }}'
      - alert: QshieldUserBypassing
        expr: sum by (user) (rate(qshield_user_bypassed_total[10m])) * 60 > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.user }} keeps going round the cache with QSHIELD_BYPASS'
      - alert: QshieldSiteFileBroken
        expr: qshield_site_file_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'site.conf is not in force on {{ $labels.instance }}; run qshield config --check'
      - alert: QshieldSharedBudgetDown
        expr: qshield_shared_budget_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot use the shared budget, so only its own limits apply'
      - alert: QshieldReportStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?qshield.prom"} > 600
        labels: {severity: warning}
        annotations:
          summary: 'qshield report has not run on {{ $labels.instance }} for ten minutes'

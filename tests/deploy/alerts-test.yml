# For `promtool test rules`: each alert fires for ada or host b, and none for bob or host a.
rule_files: [../../deploy/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'qshield_user_real_commands_total{user="ada",instance="a"}', values: 0+40x60 2400+400x60}
      - {series: 'qshield_user_real_commands_total{user="ada",instance="b"}', values: 0+40x60 2400+400x60}
      - {series: 'qshield_user_real_commands_total{user="bob",instance="a"}', values: 0+2x120}
      - {series: 'qshield_user_throttled_total{user="ada",instance="a"}', values: 0+5x60}
      - {series: 'qshield_user_throttled_total{user="bob",instance="a"}', values: 7+0x60}
      - {series: 'qshield_user_would_throttle_total{user="ada",instance="a"}', values: 0+5x60}
      - {series: 'qshield_user_would_throttle_total{user="bob",instance="a"}', values: 7+0x60}
      - {series: 'qshield_user_bypassed_total{user="ada",instance="a"}', values: 0+9x60}
      - {series: 'qshield_user_bypassed_total{user="bob",instance="a"}', values: 0+1x60}
      - {series: 'qshield_site_file_ok{instance="a"}', values: 1+0x47 0 0 0 1}
      - {series: 'qshield_site_file_ok{instance="b"}', values: 0+0x60}
      - {series: 'qshield_shared_budget_up{instance="a"}', values: 1+0x60}
      - {series: 'qshield_shared_budget_up{instance="b"}', values: 1+0x30 0+0x30}
      - {series: 'node_textfile_mtime_seconds{file="/textfiles/qshield.prom",instance="a"}', values: 0+60x60}
      - {series: 'node_textfile_mtime_seconds{file="/textfiles/other.prom",instance="a"}', values: 0+0x60}
      - {series: 'node_textfile_mtime_seconds{file="qshield.prom",instance="b"}', values: 0+0x60}
    alert_rule_test:
      - {eval_time: 50m, alertname: QshieldSiteHeavy, exp_alerts: []}
      - eval_time: 100m
        alertname: QshieldSiteHeavy
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: All users together run 802 real status commands a minute}
      - eval_time: 50m
        alertname: QshieldUserHeavy
        exp_alerts:
          - exp_labels: {user: ada, severity: warning}
            exp_annotations: {summary: ada runs 80 real status commands a minute}
      - eval_time: 50m
        alertname: QshieldUserThrottled
        exp_alerts:
          - exp_labels: {user: ada, severity: info}
            exp_annotations: {summary: Calls by ada keep waiting for the budget}
      - eval_time: 50m
        alertname: QshieldUserWouldBeThrottled
        exp_alerts:
          - exp_labels: {user: ada, severity: info}
            exp_annotations: {summary: The limits on trial would keep delaying ada}
      - eval_time: 50m
        alertname: QshieldUserBypassing
        exp_alerts:
          - exp_labels: {user: ada, severity: warning}
            exp_annotations: {summary: ada keeps going round the cache with QSHIELD_BYPASS}
      - eval_time: 50m
        alertname: QshieldSiteFileBroken
        exp_alerts:
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: site.conf is not in force on b; run qshield config --check}
      - eval_time: 50m
        alertname: QshieldSharedBudgetDown
        exp_alerts:
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: 'b cannot use the shared budget, so only its own limits apply'}
      - eval_time: 50m
        alertname: QshieldReportStale
        exp_alerts:
          - exp_labels: {instance: b, file: qshield.prom, severity: warning}
            exp_annotations: {summary: qshield report has not run on b for ten minutes}

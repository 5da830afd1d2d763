# For `promtool test rules`: a heavy user on two hosts fires, and a light one does not.
rule_files: [../../deploy/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'qshield_user_real_commands_total{user="ada",instance="a"}', values: 0+40x60}
      - {series: 'qshield_user_real_commands_total{user="ada",instance="b"}', values: 0+40x60}
      - {series: 'qshield_user_real_commands_total{user="bob",instance="a"}', values: 0+2x60}
      - {series: 'qshield_user_throttled_total{user="ada",instance="a"}', values: 0+5x60}
      - {series: 'qshield_user_throttled_total{user="bob",instance="a"}', values: 7+0x60}
      - {series: 'qshield_site_file_ok{instance="a"}', values: 1+0x60}
      - {series: 'qshield_site_file_ok{instance="b"}', values: 0+0x60}
    alert_rule_test:
      - eval_time: 50m
        alertname: QshieldSiteFileBroken
        exp_alerts:
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: site.conf is not in force on b; run qshield config --check}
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
      - {eval_time: 50m, alertname: QshieldSiteHeavy, exp_alerts: []}

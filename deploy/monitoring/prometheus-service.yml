# Scrapes the site service on one login node. Add this job to prometheus.yml.
scrape_configs:
  - job_name: qshield-site
    scrape_interval: 1m
    metrics_path: /metrics/service
    scheme: https
    authorization:
      credentials_file: /etc/prometheus/qshield-token
    static_configs:
      - targets: ["login1.example.org:8443"]

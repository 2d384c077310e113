# Scrapes one Freshet. Put its read-only token into the file below, for Prometheus's user alone:
#   freshet admin token --metrics | sudo install -m 600 -o prometheus /dev/stdin /etc/prometheus/freshet.token
rule_files:
  - freshet.rules.yml

scrape_configs:
  - job_name: freshet
    scrape_interval: 30s
    authorization:
      credentials_file: freshet.token
    static_configs:
      - targets: ["127.0.0.1:8080"]

global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: serve
    authorization: { credentials_file: /run/secrets/token }
    static_configs: [{ targets: ["serve:8400"] }]
  - job_name: stream
    authorization: { credentials_file: /run/secrets/token }
    static_configs: [{ targets: ["stream:8401"] }]
  - job_name: workers
    authorization: { credentials_file: /run/secrets/token }
    static_configs: [{ targets: ["workers:8402"] }]

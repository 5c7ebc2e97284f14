apiVersion: 1
providers:
  - name: Coterie
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards

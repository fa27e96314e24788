name: monitoring

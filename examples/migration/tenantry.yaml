name: migration
tenants:
  chart: charts/tenant-1.0.0

apiVersion: v2
name: tenant
description: A tenant's namespace with its quota, limits, network policy and access
type: application
version: 0.2.0

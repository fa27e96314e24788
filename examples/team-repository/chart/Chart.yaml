apiVersion: v2
name: checkout
description: The team's own chart
version: 1.0.0

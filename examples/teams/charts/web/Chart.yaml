apiVersion: v2
name: web
description: A chart of the platform, which every team may use
version: 1.0.0

- group: example.org
  version: v1
  kind: Website
  role: website
  finalizer:
    name: example.org/unlist
    role: website_cleanup

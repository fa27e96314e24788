image: nginx:1.26
replicas: 1
currency: USD
payments:
  token: ''

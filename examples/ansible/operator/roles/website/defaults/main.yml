service_port: 80

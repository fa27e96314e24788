- name: Register DNS records
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Write the zone
      kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: dns-records
            namespace: dns
          data:
            zone: |
              {% for host, address in records | dictsort %}
              {{ host }}.{{ zone }}. {{ ttl }} IN A {{ address }}
              {% endfor %}

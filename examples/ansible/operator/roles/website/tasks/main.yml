# The spec's pageTitle and servicePort arrive as page_title and service_port.
- name: Publish the site
  kubernetes.core.k8s:
    definition:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: '{{ ansible_operator_meta.name }}'
          namespace: '{{ ansible_operator_meta.namespace }}'
        data:
          index.html: '<h1>{{ page_title | escape }}</h1>'
      - apiVersion: v1
        kind: Service
        metadata:
          name: '{{ ansible_operator_meta.name }}'
          namespace: '{{ ansible_operator_meta.namespace }}'
        spec:
          selector:
            example.org/website: '{{ ansible_operator_meta.name }}'
          ports: "{{ [{'name': 'http', 'port': service_port | int}] }}"
      # An owner reference cannot cross namespaces, so the finalizer removes this one.
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: 'website.{{ ansible_operator_meta.namespace }}.{{ ansible_operator_meta.name }}'
          namespace: dns
        data:
          target: '{{ ansible_operator_meta.name }}.{{ ansible_operator_meta.namespace }}.svc'

- name: Report the address
  operator_sdk.util.k8s_status:
    api_version: example.org/v1
    kind: Website
    name: '{{ ansible_operator_meta.name }}'
    namespace: '{{ ansible_operator_meta.namespace }}'
    status:
      url: 'http://{{ ansible_operator_meta.name }}.{{ ansible_operator_meta.namespace }}.svc:{{ service_port }}'

- name: Remove the site's entry from the dns namespace
  kubernetes.core.k8s:
    state: absent
    api_version: v1
    kind: ConfigMap
    name: 'website.{{ ansible_operator_meta.namespace }}.{{ ansible_operator_meta.name }}'
    namespace: dns

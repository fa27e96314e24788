# A team's play: it runs as a Job in the namespace payments.
apiVersion: ansibleee.openstack.org/v1beta1
kind: OpenStackAnsibleEE
metadata:
  name: announce
  annotations:
    tenantry.dev/depends-on: release/payments/shop
spec:
  playbookContents: |
    - hosts: localhost
      gather_facts: false
      tasks:
        - name: Say that the shop is open
          ansible.builtin.debug:
            msg: The shop is open

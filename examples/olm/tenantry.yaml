name: olm

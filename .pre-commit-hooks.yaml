# For https://pre-commit.com. Any file can change a unit, and so can its deletion, so both hooks always run.
- id: tenantry
  name: tenantry
  description: Checks the staged files of every instance. Builds Tenantry from this repository, and needs Helm on PATH.
  language: node
  entry: tenantry pre-commit
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 4.7.0

- id: tenantry-system
  name: tenantry
  description: The same, with the tenantry that is on PATH.
  language: system
  entry: tenantry pre-commit
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

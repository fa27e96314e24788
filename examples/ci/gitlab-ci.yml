# Set the project's CI/CD variable TENANTRY_PACKAGE to Tenantry's git URL and a commit of it:
# git+https://git.example.org/ops/tenantry.git#COMMIT
#
# A merge request can edit a .gitlab-ci.yml of its own project. To rule that out, keep this file in another project,
# and name it under Settings > CI/CD > General pipelines > CI/CD configuration file. The job needs no secret.
tenantry-preview:
  image: node:22-alpine
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  timeout: 10m
  variables:
    GIT_DEPTH: '0'
  before_script:
    - apk add --no-cache git helm
    - |
      echo "$TENANTRY_PACKAGE" | grep -Eq '^git\+.+#[0-9a-f]{40}$' || { echo 'Set TENANTRY_PACKAGE to git+URL#COMMIT'; exit 2; }
      # Outside the checkout, so that npm reads none of its files.
      (cd / && npm install --global "$TENANTRY_PACKAGE")
  script:
    # The merge request may have left a link of this name. Exit code 1 only says that there are changes.
    - |
      rm -rf preview.md
      tenantry diff --ref "$CI_COMMIT_SHA" --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" \
        --offline -o markdown > preview.md || [ $? -eq 1 ]
  artifacts:
    expose_as: Tenantry preview
    paths: [preview.md]
    when: always
    expire_in: 30 days

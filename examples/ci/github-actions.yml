# Copy to .github/workflows/tenantry.yml, and set the repository variable TENANTRY_PACKAGE to Tenantry's git URL and
# a commit of it: git+https://git.example.org/ops/tenantry.git#COMMIT
#
# With pull_request_target, GitHub runs your copy of this file and not the pull request's. The job never checks the
# pull request out: Tenantry fetches it and reads it as data. Add no step that runs its code, and no secret.
name: Tenantry

on: pull_request_target

permissions:
  contents: read

concurrency:
  group: tenantry-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  preview:
    # This image has Node.js and Helm.
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - name: Install Tenantry
        env:
          TENANTRY_PACKAGE: ${{ vars.TENANTRY_PACKAGE }}
        run: |
          echo "$TENANTRY_PACKAGE" | grep -Eq '^git\+.+#[0-9a-f]{40}$' || { echo 'Set TENANTRY_PACKAGE to git+URL#COMMIT'; exit 2; }
          npm install --global "$TENANTRY_PACKAGE"

      - name: Preview the merge
        env:
          TENANTRY_GIT_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        # Exit code 1 only says that there are changes.
        run: |
          tenantry diff "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" --ref "refs/pull/$NUMBER/head" \
            --base "refs/heads/$GITHUB_BASE_REF" --offline -o markdown >> "$GITHUB_STEP_SUMMARY" || [ $? -eq 1 ]

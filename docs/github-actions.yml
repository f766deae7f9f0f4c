# Plans on a pull request. After the merge it releases to staging, gives the new version a tenth of
# production's traffic, and waits for an approval before it gives it the rest.
#
# It expects:
# - cutover.yaml in this repository, with the services web-staging and web, and the ami that they are to run;
# - the environment production, with required reviewers;
# - the variables PLAN_ROLE (cutover iam --read-only), RELEASE_ROLE (cutover iam) and AWS_REGION.
#   Add --parameters to both commands if an AMI comes from a parameter of yours;
# - your copy of cutover's repository, and a commit of it, in place of your-org/cutover@main.
name: release

on:
  pull_request:
    paths: [cutover.yaml]
  push:
    branches: [main]
    paths: [cutover.yaml]

permissions:
  contents: read
  id-token: write

concurrency:
  group: release-${{ github.ref }}
  cancel-in-progress: false

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PLAN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - uses: your-org/cutover@main
        with:
          command: plan --all

  staging:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.RELEASE_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - uses: your-org/cutover@main
        with:
          command: deploy web-staging
          message: ${{ github.event.head_commit.message }}

  # This job ends when the release pauses, so no runner waits for the reviewers.
  canary:
    needs: staging
    runs-on: ubuntu-latest
    outputs:
      release: ${{ steps.deploy.outputs.release }}
      outcome: ${{ steps.deploy.outputs.outcome }}
    steps:
      - uses: actions/checkout@v4
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.RELEASE_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - id: deploy
        uses: your-org/cutover@main
        with:
          command: deploy web --shift 10,100 --pause-at 10 --pause-timeout 4h --return-at-pause
          message: ${{ github.event.head_commit.message }}

  production:
    needs: canary
    if: needs.canary.outputs.outcome == 'paused'
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: actions/checkout@v4
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.RELEASE_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - uses: your-org/cutover@main
        with:
          command: promote web --release ${{ needs.canary.outputs.release }}

  # A rejection is a failure too. This does nothing to a release that has rolled itself back.
  roll-back:
    needs: [canary, production]
    if: (failure() || cancelled()) && needs.canary.outputs.release != ''
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.RELEASE_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - uses: your-org/cutover@main
        with:
          command: rollback web --release ${{ needs.canary.outputs.release }}

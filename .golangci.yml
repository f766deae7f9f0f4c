version: "2"

run:
  build-tags: [integration, acceptance]

linters:
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, unconvert, usestdlibvars]
  settings:
    # Imports run one way, and each package's comment says where it stands:
    # cli > scenario > controller, fleet, terraform and the library > app > steps and the adapters > orchestrator and cloud.
    depguard:
      rules:
        orchestrator:
          files: ["**/orchestrator/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/cutover/cutover/internal/deploy/timeline
            - github.com/cutover/cutover/internal/outbox
            - github.com/cutover/cutover/internal/retry
            - github.com/cutover/cutover/metric
        standard-library-only:
          files: ["**/{cloud,metric}/*.go", "**/internal/{outbox,retry}/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/cutover/cutover/metric]
        steps:
          files: ["**/steps/*.go", "**/internal/deploy/**", "!$test"]
          deny:
            - { pkg: github.com/aws, desc: steps reach AWS through package cloud }
            - { pkg: github.com/cutover/cutover/cloud/awscloud, desc: steps reach AWS through package cloud }
            - { pkg: github.com/cutover/cutover/store, desc: only the orchestrator saves }
        # Inside internal/deploy, each of these rules keeps one layer from those below it.
        below-state:
          files: ["**/internal/deploy/{sets,describe}/*.go"]
          deny:
            - { pkg: github.com/cutover/cutover/internal/deploy/state$, desc: it is a higher layer }
        below-observe:
          files: ["**/internal/deploy/{sets,describe,state,ami}/*.go"]
          deny:
            - { pkg: github.com/cutover/cutover/internal/deploy/observe$, desc: it is a higher layer }
        below-step:
          files: ["**/internal/deploy/{sets,describe,state,observe,probe,foreign,timeline,judge,ami}/*.go"]
          deny:
            - { pkg: github.com/cutover/cutover/internal/deploy/step$, desc: it is a higher layer }
        below-traffic:
          files: ["**/internal/deploy/{sets,describe,state,observe,step}/*.go"]
          deny:
            - { pkg: github.com/cutover/cutover/internal/deploy/traffic$, desc: it is a higher layer }
            - { pkg: github.com/cutover/cutover/internal/deploy/capacity$, desc: it is a higher layer }
            - { pkg: github.com/cutover/cutover/internal/deploy/diagnose$, desc: it is a higher layer }
            - { pkg: github.com/cutover/cutover/internal/deploy/keepfailed$, desc: it is a higher layer }
            - { pkg: github.com/cutover/cutover/internal/deploy/launchtemplate$, desc: it is a higher layer }
        below-gate:
          files: ["**/internal/deploy/{sets,describe,state,observe,step,traffic,capacity,diagnose,keepfailed,launchtemplate}/*.go"]
          deny:
            - { pkg: github.com/cutover/cutover/internal/deploy/gate$, desc: it is a higher layer }
            - { pkg: github.com/cutover/cutover/internal/deploy/settings$, desc: it is a higher layer }
            - { pkg: github.com/cutover/cutover/internal/deploy/teardown$, desc: it is a higher layer }
            - { pkg: github.com/cutover/cutover/internal/deploy/inplace$, desc: it is a higher layer }
        below-health:
          files: ["**/internal/deploy/{sets,describe,state,observe,step,traffic,capacity,diagnose,keepfailed,launchtemplate,gate,settings,teardown,inplace}/*.go"]
          deny:
            - { pkg: github.com/cutover/cutover/internal/deploy/health$, desc: it is a higher layer }
        below-rollback:
          files: ["**/internal/deploy/{sets,describe,state,observe,step,traffic,capacity,diagnose,keepfailed,launchtemplate,gate,settings,teardown,inplace,health}/*.go"]
          deny:
            - { pkg: github.com/cutover/cutover/internal/deploy/rollback$, desc: it is a higher layer }
        below-preflight:
          files: ["**/internal/deploy/{sets,describe,state,observe,step,traffic,capacity,diagnose,keepfailed,launchtemplate,gate,settings,teardown,inplace,health,rollback}/*.go"]
          deny:
            - { pkg: github.com/cutover/cutover/internal/deploy/preflight$, desc: it is a higher layer }
        below-plan:
          files: ["**/internal/deploy/{sets,describe,state,observe,step,traffic,capacity,diagnose,keepfailed,launchtemplate,gate,settings,teardown,inplace,health,rollback,preflight}/*.go"]
          deny:
            - { pkg: github.com/cutover/cutover/internal/deploy/plan$, desc: it is a higher layer }
        independent:
          files:
            - "**/internal/{sim,aws/headroom,cli/spool}/*.go"
            - "**/internal/{text,sim/promql}/**"
            - "**/scenarios/*.go"
            - "**/tools/**"
            - "!$test"
          list-mode: lax
          allow: [github.com/cutover/cutover/internal/sim/promql]
          deny:
            - { pkg: github.com/cutover/cutover, desc: it imports nothing of this module }
        awscloud:
          files:
            - "**/cloud/awscloud/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/cutover/cutover/cloud
            - github.com/cutover/cutover/internal/aws/awscall
          deny:
            - { pkg: github.com/cutover/cutover, desc: the adapter knows nothing of releases }
        adapters:
          files:
            - "**/internal/aws/**"
            - "**/internal/metrics/*.go"
            - "**/internal/controller/{entries,lambdaclient}/*.go"
            - "**/{notify,store}/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/cutover/cutover/cloud
            - github.com/cutover/cutover/internal/aws
            - github.com/cutover/cutover/internal/controller/entries
            - github.com/cutover/cutover/internal/retry
            - github.com/cutover/cutover/internal/text
            - github.com/cutover/cutover/metric
            - github.com/cutover/cutover/orchestrator
          deny:
            - { pkg: github.com/cutover/cutover, desc: an adapter knows nothing of its callers }
        app:
          files:
            - "**/internal/app/*.go"
            - "!$test"
          deny:
            - { pkg: github.com/cutover/cutover/internal/controller$, desc: it imports app }
            - { pkg: github.com/cutover/cutover/internal/fleet, desc: it imports app }
            - { pkg: github.com/cutover/cutover/internal/terraform, desc: it imports app }
        product:
          files:
            - "**/{orchestrator,steps,lambda}/*.go"
            - "**/internal/{app,controller,fleet,terraform}/*.go"
            - "**/internal/deploy/**"
            - "**/cutover.go"
            - "!$test"
          deny:
            - { pkg: github.com/cutover/cutover/internal/cli, desc: it is a higher layer }
            - { pkg: github.com/cutover/cutover/cutovertest, desc: the product has no branch for the simulator }
            - { pkg: github.com/cutover/cutover/internal/scenario, desc: the product has no branch for the simulator }
            - { pkg: github.com/cutover/cutover/internal/sim, desc: the product has no branch for the simulator }
        command-line:
          files:
            - "**/internal/cli/**"
            - "**/internal/fleet/fleetfile/*.go"
            - "!$test"
          deny:
            - { pkg: github.com/cutover/cutover/internal/cli$, desc: it is a higher layer }
            - { pkg: github.com/cutover/cutover/steps, desc: package app assembles the engine }

formatters:
  enable: [gofmt, golines]
  settings:
    golines: { max-len: 120, tab-len: 4, reformat-tags: false }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

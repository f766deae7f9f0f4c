# The outside programs that lint and the integration tests need.
TOOLS ?= $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)

PACKAGES = golangci-lint=2.12.2 actionlint=1.7.12 goreleaser=2.11.2 \
	terraform=1.15.5 opentofu=1.11.5 terraform-provider-aws=6.46.0 \
	python=3.13 moto=5.1.22 flask flask-cors antlr4-python3-runtime=4.13.2 jsonpath-ng \
	cfn-lint=1.47.1 aws-sam-translator=1.108.0 aws-lambda-runtime-interface-emulator=1.34 prometheus=2.34.0 \
	awscli=2.34.24

.PHONY: build test lint race sweep record compare-recordings dist integration bench picture tools \
	acceptance acceptance-clean acceptance-simulated

build:
	go build -o bin/cutover ./cmd/cutover

test:
	go test ./...

# golangci-lint's cache holds absolute paths, so a shared one reports the files of another checkout.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

# go vet is the type check, of the integration and acceptance tests too.
lint:
	@unformatted=$$(gofmt -l $$(go list -tags integration,acceptance -f '{{.Dir}}/*.go' ./...)); \
		test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	go vet -tags integration,acceptance ./...
	golangci-lint run

# The skipped tests and packages replay whole releases many times over, which is too slow under the detector.
race:
	CGO_ENABLED=1 go test -race -gcflags all=-dwarf=false -short -timeout 30m \
		$$(go list ./... | grep -Ev '/(compat|rehearsal)$$') \
		-skip 'TestScenarios|TestCrashSweep|TestOnlyTheLambda|TestSequences|TestThePolicy|TestTheMemo|TestTheComparisons|TestAHundred|UnderFullLoad|AtAnyPoint'

# SHARE=3/8 sweeps the third of eight parts. SCENARIOS='abort canary' sweeps only those, and no fleet.
SHARE ?= 1/1
SCENARIOS ?=
space := $() $()
named = $(if $(SCENARIOS),/^($(subst $(space),|,$(basename $(notdir $(SCENARIOS)))))$$)

sweep:
	@for name in $(basename $(notdir $(SCENARIOS))); do \
		test -f scenarios/$$name.txt || { echo "there is no scenarios/$$name.txt"; exit 1; }; done
	go test -timeout 85m ./scenarios -run '(TestCrashSweep|TestOnlyTheLambda)$(named)' -whole -share $(SHARE) $(if $(SCENARIOS),-v)
	$(if $(SCENARIOS),,go test -timeout 60m ./internal/fleet -run AKillAfter -whole)
	$(if $(SCENARIOS),,go test -timeout 60m ./internal/terraform -run AtAnyPoint -whole)

# Record before a change that should alter nothing, and compare after it. SCENARIOS works as for sweep.
RECORDINGS ?= bin/recordings

record:
	go test -count 1 ./scenarios -run 'TestRecordings$(named)' -record $(abspath $(RECORDINGS))

compare-recordings:
	go test -count 1 ./scenarios -run 'TestRecordings$(named)' -compare $(abspath $(RECORDINGS))

dist:
	goreleaser release --snapshot --clean --parallelism 1

# Most of these tests wait on the real clock, so many can run at once.
integration:
	go test -tags integration -count 1 -parallel 16 -timeout 40m -v ./integration/...

# These two reach AWS, and cost money: see docs/first-run.md. Their variables count only on make's command line.
ACCOUNT =
CLIENTS = 0.0.0.0/0
ONLY =
# The run has a time limit of its own, after which it still removes what it has made.
on_aws = go test -tags acceptance -count 1 -timeout 0 -v ./acceptance -run '^TestOnAWS$$' -account '$(ACCOUNT)'

acceptance:
	$(on_aws) -clients '$(CLIENTS)' -only '$(ONLY)'

acceptance-clean:
	$(on_aws) -clean

acceptance-simulated:
	go test -tags acceptance ./acceptance

bench:
	go test -p 1 ./scenarios ./internal/scenario/rehearsal ./internal/fleet -run '^$$' -bench . -benchtime 1x -timeout 20m

picture: build
	go run ./tools/picture bin/cutover demo > docs/demo.svg

tools:
	test "$$(cat $(TOOLS)/packages 2>/dev/null)" = "$(PACKAGES)" || \
		{ micromamba create -y -q -p $(TOOLS) -c conda-forge $(PACKAGES) && echo "$(PACKAGES)" > $(TOOLS)/packages; }

# The outside programs that lint and the integration tests need.
TOOLS ?= $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)

.PHONY: build test lint race sweep integration bench tools

build:
	go build -o bin/cutover ./cmd/cutover

test:
	go test ./...

lint:
	@unformatted=$$(gofmt -l $$(go list -tags integration -f '{{.Dir}}/*.go' ./...)); \
		test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	go vet -tags integration ./...
	golangci-lint run

# The skipped tests replay the scenarios many times over, which is too slow under the detector.
race:
	go test -race -short -timeout 30m -skip 'TestCrashSweep|TestThePolicy|TestTheComparisons' ./...

sweep:
	go test -timeout 70m ./scenarios -run 'TestScenarios|TestCrashSweep' -whole

integration:
	go test -tags integration -count 1 -parallel 8 -timeout 30m -v ./integration/...

bench:
	go test ./scenarios -run '^$$' -bench . -benchtime 1x

tools:
	test -x $(TOOLS)/bin/terraform || micromamba create -y -q -p $(TOOLS) -c conda-forge \
		moto=5.1.22 flask flask-cors terraform=1.15.5 terraform-provider-aws=6.46.0 golangci-lint=2.12.2

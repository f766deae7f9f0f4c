package orchestrator

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/metric"
)

// Gates is what green must pass, beside its health checks.
type Gates struct {
	// Alarms names CloudWatch alarms, of which none may fire.
	Alarms []string `json:"alarms,omitempty"`
	// Checks holds shell commands and URLs. They are never stored: only their
	// CheckIDs are, which the Engine fills in.
	Checks       []string      `json:"-"`
	CheckIDs     []string      `json:"check_ids,omitempty"`
	CheckTimeout time.Duration `json:"check_timeout_ns"`
	// CheckNoEvidence, if not 0, is the exit code by which a check says that it cannot tell.
	CheckNoEvidence int `json:"check_no_evidence,omitempty"`
	// GateNames are those of a program's own Gates, which the Engine fills in.
	GateNames []string `json:"gate_names,omitempty"`
	// Metrics are gates on the team's own metrics.
	Metrics []metric.Definition `json:"metrics,omitempty"`
	// Compare holds green to blue's error rate and latency. NoEvidence says what
	// follows when the metrics cannot tell.
	Compare    bool       `json:"compare,omitempty"`
	NoEvidence NoEvidence `json:"no_evidence"`
	// PassEarly lets a comparison end a bake as soon as it has evidence enough that green is good.
	PassEarly bool `json:"pass_early,omitempty"`
	// PauseAt holds the shares after whose bake a person must promote the
	// release within PauseTimeout. 0 is before the first, and after a canary.
	PauseAt      []int         `json:"pause_at,omitempty"`
	PauseTimeout time.Duration `json:"pause_timeout_ns"`
}

// NoEvidence is an answer to a comparison that has too little data.
type NoEvidence string

// The answers.
const (
	NoEvidenceRollsBack NoEvidence = "rollback"
	NoEvidenceProceeds  NoEvidence = "proceed"
	// NoEvidenceWaits waits for data for up to PauseTimeout, and then rolls back.
	NoEvidenceWaits NoEvidence = "wait"
)

const mostGates = 20

var (
	// A rule would take * and ? for wildcards.
	testHeader = regexp.MustCompile(`^[A-Za-z0-9-]{1,40}=[A-Za-z0-9._-]{1,128}$`)
	topic      = regexp.MustCompile(`^(arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:)?([\w-]{1,256}|[\w-]{1,251}\.fifo)$`)
)

// prepared is the spec as it is stored.
func (s Spec) prepared() (Spec, error) {
	if len(s.Shift) > 0 && s.Shift[len(s.Shift)-1] < 100 {
		s.Shift = append(slices.Clone(s.Shift), 100)
	}
	if len(s.Shift) == 0 && s.comparesByMetric() {
		s.Compare = false // the load balancer has nothing to add
	}
	s = s.withHooks(s.Hooks)
	s.Tags, s.CheckIDs = tidyTags(s.Tags), slices.Clone(s.CheckIDs)
	for _, check := range s.Checks {
		if !slices.Contains(s.CheckIDs, checkID(check)) {
			s.CheckIDs = append(s.CheckIDs, checkID(check))
		}
	}
	return s, s.check()
}

func checkID(check string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(check))) }

func (s Spec) checkTraffic(fault func(string, ...any)) {
	for i, share := range s.Shift {
		rising := i == 0 || share > s.Shift[i-1]
		if share < 1 || share > 100 || !rising {
			fault("--shift has %d: give rising percentages from 1 to 100, like 10,50,100", share)
		}
	}
	pair := s.TargetGroupPair
	if different := slices.Compact(slices.Sorted(slices.Values(pair))); len(pair)%2 != 0 || len(different) < len(pair) {
		fault("--target-group-pair has %s: give two different target groups, or several such pairs in a row",
			strings.Join(pair, ","))
	}
	if s.TestHeader != "" && !testHeader.MatchString(s.TestHeader) {
		fault("--test-header is not NAME=VALUE of letters, digits and hyphens: give one like X-Canary=yes")
	}
	if needsShift := len(pair) > 0 || s.TestHeader != ""; needsShift && len(s.Shift) == 0 {
		fault("--target-group-pair and --test-header need green in a target group of its own: add --shift")
	}
	for _, name := range s.Topics {
		if !topic.MatchString(name) {
			fault("--sns %q is not the name or ARN of an SNS topic", name)
		}
	}
}

func (s Spec) checkGates(fault func(string, ...any)) {
	s.checkComparison(fault)
	if !slices.Contains([]NoEvidence{NoEvidenceRollsBack, NoEvidenceProceeds, NoEvidenceWaits}, s.NoEvidence) {
		fault("--no-evidence is %q: give rollback, proceed or wait", s.NoEvidence)
	}
	if max(len(s.Alarms), len(s.CheckIDs), len(s.Topics)) > mostGates {
		fault("--alarm, --check and --sns can be given %d times each at most", mostGates)
	}
	if s.CheckNoEvidence < 0 || s.CheckNoEvidence > 255 {
		fault("--check-no-evidence is %d: give an exit code from 1 to 255", s.CheckNoEvidence)
	}
	isBlank := func(gate string) bool { return strings.TrimSpace(gate) == "" }
	if slices.ContainsFunc(slices.Concat(s.Alarms, s.Checks), isBlank) {
		fault("an --alarm or --check is empty, and would guard nothing: give it a value, or leave it out")
	}
	s.checkMetrics(fault)
	for _, share := range s.PauseAt {
		switch {
		case share == 0 && s.Canary != nil:
		case len(s.Shift) == 0 && share != 100:
			fault(
				"--pause-at %d needs --shift. Without it, 100 pauses after the bake, before blue is detached, and 0 after the bake of a --canary",
				share,
			)
		case len(s.Shift) > 0 && share != 0 && !slices.Contains(s.Shift, share):
			fault("--pause-at has %d, which is neither 0 nor a traffic weight of --shift", share)
		}
	}
}

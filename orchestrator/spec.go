package orchestrator

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Spec is what a user asks for. Start from NewSpec. An empty template, image,
// capacity, subnet list or target group list means "as blue has it".
type Spec struct {
	Service string `json:"service"`
	// From is the group to take over, ignored once the service has its own.
	From string `json:"from,omitempty"`
	// LaunchTemplate is NAME or ID, with an optional :VERSION.
	LaunchTemplate string `json:"launch_template,omitempty"`
	// AMI is an id, or a selector: see ParseAMISelector. A plan puts an id in a selector's place, and sets AMIChoice.
	AMI       string     `json:"ami,omitempty"`
	AMIChoice *AMIChoice `json:"ami_choice,omitempty"`
	// AMIOwners are whose AMIs a name or a tag may match: account ids, self or amazon. Empty means self.
	AMIOwners    []string `json:"ami_owners,omitempty"`
	InstanceType string   `json:"instance_type,omitempty"`
	// Tags holds KEY=VALUE for green's instances, beside the tags that blue's have.
	Tags     []string  `json:"tags,omitempty"`
	Capacity *Capacity `json:"capacity,omitempty"`
	Subnets  []string  `json:"subnets,omitempty"`
	// CopyTemplate gives green, and a kept blue, a copy of the launch template
	// even with no other AMI, so that its owner is free to delete it.
	CopyTemplate bool `json:"copy_template,omitempty"`
	// TargetGroups holds names or ARNs.
	TargetGroups []string `json:"target_groups,omitempty"`
	// FallbackSubnets, and after them FallbackTypes, are added to green when
	// its launches find no capacity.
	FallbackSubnets []string `json:"fallback_subnets,omitempty"`
	FallbackTypes   []string `json:"fallback_types,omitempty"`
	// InPlace replaces the instances of the group, and leaves the group itself to
	// its owner. Nil means as the service was last released.
	InPlace *bool `json:"in_place,omitempty"`
	// OwnersVersion, in place, says that the configuration of the group's owner asks for LaunchTemplate, and
	// by which version: its number, $Latest or $Default. A good release leaves the group set to just that.
	OwnersVersion string `json:"owners_version,omitempty"`
	// Surge is the most extra capacity of a release in place. Nil means 100%.
	Surge *Amount `json:"surge,omitempty"`
	// Canary, if set, is the size at which green must pass a bake before the rest is launched.
	Canary *Amount `json:"canary,omitempty"`
	// HealthTimeout is how long green has to become healthy.
	HealthTimeout time.Duration `json:"health_timeout_ns"`
	// AutoHealthTimeout takes a limit from the service's last good boots. A shorter one than
	// HealthTimeout holds until green's first instance is healthy, and a longer one throughout.
	AutoHealthTimeout bool `json:"auto_health_timeout,omitempty"`
	// Bake is how long green must stay healthy before blue is detached.
	Bake time.Duration `json:"bake_ns"`
	// Shift holds rising shares of traffic, in percent, each of which gets a
	// Bake. 100 follows if it is left out. Empty, green shares blue's target groups.
	Shift []int `json:"shift,omitempty"`
	// TargetGroupPair names the two that alternate under Shift.
	TargetGroupPair []string `json:"target_group_pair,omitempty"`
	// TestHeader is NAME=VALUE: requests that have it reach green from its first health on.
	TestHeader string `json:"test_header,omitempty"`
	Gates
	// Hooks holds STAGE=COMMAND, in the order in which each stage's are run. They are
	// never stored: only their HookIDs are, which the Engine fills in.
	Hooks   []string `json:"-"`
	HookIDs []string `json:"hook_ids,omitempty"`
	// HookTimeout is how long each may take. Nil means an hour.
	HookTimeout *time.Duration `json:"hook_timeout_ns,omitempty"`
	// KeepOld is how long blue is kept for Rollback.
	KeepOld time.Duration `json:"keep_old_ns,omitempty"`
	// KeepFailed is how long one failed instance outlives a rollback, out of all traffic, to be looked at.
	KeepFailed time.Duration `json:"keep_failed_ns,omitempty"`
	// Topics holds the SNS topics that are notified of how the release goes, by name or ARN.
	Topics []string `json:"topics,omitempty"`
	// Settle is how long old routing may outlive a change.
	Settle time.Duration `json:"settle_ns"`
	// Lease is how long a silent holder keeps other processes out.
	Lease time.Duration `json:"lease_ns"`
	// Force replaces the group even when it already runs what is asked for.
	Force bool `json:"force,omitempty"`
}

// NewSpec returns the default settings for a service.
func NewSpec(service string) Spec {
	return Spec{
		Service:       service,
		HealthTimeout: 5 * time.Minute,
		Bake:          30 * time.Second,
		Settle:        2 * time.Minute,
		Lease:         30 * time.Second,
		Gates:         Gates{CheckTimeout: 30 * time.Second, NoEvidence: NoEvidenceRollsBack, PauseTimeout: time.Hour},
	}
}

const (
	shortestLease = 3 * time.Second
	longestWait   = 7 * 24 * time.Hour
	// mostFallbacks is how many fit in the tag that lists them.
	mostFallbacks = 8
)

var (
	serviceName  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,79}$`)
	imageID      = regexp.MustCompile(`^ami-[A-Za-z0-9-]{1,64}$`)
	subnetID     = regexp.MustCompile(`^subnet-[A-Za-z0-9-]{1,64}$`)
	instanceType = regexp.MustCompile(`^[a-z][a-z0-9-]{1,13}\.[a-z0-9-]{1,15}$`)
)

func checkService(name string) error {
	if !serviceName.MatchString(name) {
		return Refuse(
			"%q cannot name a service: use up to 80 letters, digits, dots, hyphens and underscores, starting with a letter or digit",
			name,
		)
	}
	return nil
}

// check reports every fault at once, so that one correction is enough.
func (s Spec) check() error {
	var faults []string
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	if err := checkService(s.Service); err != nil {
		fault("%v", err)
	}
	s.checkAMI(fault)
	s.checkTags(fault)
	if s.InstanceType != "" && !instanceType.MatchString(s.InstanceType) {
		fault("--instance-type %.100q is not an instance type: give one like m7i.large", s.InstanceType)
	}
	for _, list := range []struct {
		flag, example string
		items         []string
		shape         *regexp.Regexp
	}{
		{"--subnets", "subnet-0123456789abcdef0", s.Subnets, subnetID},
		{"--fallback-subnets", "subnet-0123456789abcdef0", s.FallbackSubnets, subnetID},
		{"--fallback-types", "m7i.large", s.FallbackTypes, instanceType},
	} {
		for _, item := range list.items {
			if !list.shape.MatchString(item) {
				fault("%s has %q: give values like %s", list.flag, item, list.example)
			}
		}
	}
	if max(len(s.FallbackSubnets), len(s.FallbackTypes)) > mostFallbacks {
		fault("--fallback-subnets and --fallback-types take %d values each at most", mostFallbacks)
	}
	if s.OwnersVersion != "" && (s.LaunchTemplate == "" || s.AMI != "" || s.CopyTemplate) {
		fault("OwnersVersion needs a LaunchTemplate, and neither an AMI nor CopyTemplate")
	}
	if s.OwnersVersion != "" && (s.InstanceType != "" || len(s.Tags) > 0) {
		fault("OwnersVersion goes with neither an InstanceType nor Tags")
	}
	if s.Capacity != nil {
		if err := s.Capacity.check(); err != nil {
			fault("--capacity %v", err)
		}
	}
	for _, d := range []struct {
		flag         string
		value, least time.Duration
	}{
		{"--health-timeout", s.HealthTimeout, time.Second},
		{"--bake", s.Bake, 0},
		{"--settle", s.Settle, 0},
		{"--keep-old", s.KeepOld, 0},
		{"--keep-failed", s.KeepFailed, 0},
		{"--check-timeout", s.CheckTimeout, time.Second},
		{"--pause-timeout", s.PauseTimeout, time.Second},
		{"--lease", s.Lease, shortestLease},
	} {
		if d.value < d.least || d.value > longestWait {
			fault("%s is %s: give at least %s and at most 168h", d.flag, d.value, d.least)
		}
	}
	s.checkAmounts(fault)
	s.checkTraffic(fault)
	s.checkGates(fault)
	s.checkHooks(fault)
	if len(faults) > 0 {
		return Refuse("%s", strings.Join(faults, "\n"))
	}
	return nil
}

// Capacity is a group's size, in the group's own units.
type Capacity struct {
	Min     int `json:"min"`
	Desired int `json:"desired"`
	Max     int `json:"max"`
}

// ParseCapacity reads MIN:DESIRED:MAX.
func ParseCapacity(text string) (Capacity, error) {
	malformed := fmt.Errorf("%q is not MIN:DESIRED:MAX: give three whole numbers, like 1:2:6", text)
	parts := strings.Split(text, ":")
	if len(parts) != 3 {
		return Capacity{}, malformed
	}
	var sizes [3]int
	for i, part := range parts {
		n, err := strconv.ParseInt(strings.TrimSpace(part), 10, 32)
		if err != nil {
			return Capacity{}, malformed
		}
		sizes[i] = int(n)
	}
	c := Capacity{Min: sizes[0], Desired: sizes[1], Max: sizes[2]}
	return c, c.check()
}

func (c Capacity) String() string { return fmt.Sprintf("%d:%d:%d", c.Min, c.Desired, c.Max) }

func (c Capacity) check() error {
	if c.Min < 0 || c.Min > c.Desired || c.Desired > c.Max {
		return fmt.Errorf("%s is out of order: MIN:DESIRED:MAX needs 0 <= MIN <= DESIRED <= MAX", c)
	}
	return nil
}

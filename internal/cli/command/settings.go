package command

import "time"

// Deploy is the argument and flags of deploy.
type Deploy struct {
	Service string `arg:"" help:"Your name for the service. The groups that cutover creates are named SERVICE-v001, SERVICE-v002 and so on."`
	Settings
}

// Settings is the flags that describe a release. Each is declared here alone: its
// CUTOVER_ variable, its key in cutover.yaml and in the schema, its completion and
// its place in scenarios and rehearsals all follow. A flag fills the field of
// orchestrator.Spec that has its name, or the one that its spec tag names.
type Settings struct {
	From            string        `placeholder:"GROUP" help:"The existing Auto Scaling group to start from. Only the service's first release needs it."`
	LaunchTemplate  string        `placeholder:"NAME|ID[:VERSION]" help:"The launch template to release. A name alone means its latest version. Default: the one in use."`
	AMI             string        `name:"ami" placeholder:"ID|SELECTOR" help:"Run that launch template with this AMI: an ID, the newest match of name:PATTERN or tag:KEY=VALUE, or resolve:ssm:NAME. Your launch template is copied, never changed."`
	AMIOwner        []string      `spec:"AMIOwners" name:"ami-owner" placeholder:"ID|self" help:"Whose AMIs a name or a tag may match: an account's ID, self or amazon. Can be repeated. Default: self."`
	InstanceType    string        `placeholder:"TYPE" help:"Run the new version on this instance type. Default: the old one's."`
	Tag             []string      `spec:"Tags" sep:"none" placeholder:"KEY=VALUE" help:"Give the new instances this tag, beside those of the old ones. Can be repeated."`
	CopyTemplate    bool          `help:"Run a copy of the launch template even without --ami, so that its owner is free to delete it."`
	InPlace         *bool         `help:"Keep the group and replace its instances. The service remembers this; --in-place=false hands the group over instead."`
	Surge           string        `placeholder:"N|N%" help:"In place: the most extra capacity at any time. With 0, an old instance ends before a new one starts. Default: 100%."`
	Canary          string        `placeholder:"N|N%" help:"Start the new version at this size. The rest is launched once that has passed a bake and the gates."`
	Capacity        string        `placeholder:"MIN:DESIRED:MAX" help:"The group's size. Needed only for a service's first group."`
	Subnets         []string      `placeholder:"ID" help:"The group's subnets. Needed only for a service's first group."`
	TargetGroups    []string      `placeholder:"NAME|ARN" help:"The group's target groups. Needed only for a service's first group."`
	FallbackSubnets []string      `placeholder:"ID" help:"Subnets to add if the group's own run out of capacity."`
	FallbackTypes   []string      `placeholder:"TYPE" help:"Instance types to add if that is not enough."`
	HealthTimeout   HealthTimeout `default:"5m" placeholder:"5m|auto" help:"How long the new instances have to become healthy. With auto, a broken AMI gets a few times what the service's good ones have needed."`
	Bake            time.Duration `default:"30s" help:"How long the new version must stay healthy and pass the gates: as a canary, after each batch and at each traffic weight."`
	Shift           []int         `placeholder:"PERCENT" help:"Move the traffic by these weights, such as 10,50,100, with a bake at each. Needs an Application Load Balancer."`
	TargetGroupPair []string      `placeholder:"NAME|ARN" help:"The two target groups that alternate under --shift, or several such pairs in a row. Default: each of the old group's, and a copy of it."`
	TestHeader      string        `placeholder:"NAME=VALUE" help:"Under --shift, send requests that have this header to the new group."`
	Alarm           []string      `spec:"Alarms" sep:"none" placeholder:"NAME" help:"Roll back if this CloudWatch alarm fires during a bake. Can be repeated."`
	Metric          []string      `spec:"Metrics" sep:"none" placeholder:"NAME" help:"Roll back if this metric, from metrics: in cutover.yaml, breaks its limit during a bake. Can be repeated."`
	Checks
	CheckTimeout    time.Duration `default:"30s" help:"How long one run of a check may take."`
	CheckNoEvidence int           `placeholder:"CODE" help:"The exit code by which a check says that it cannot tell. It is run again, and --no-evidence decides in the end."`
	Compare         bool          `help:"Roll back if the new group has more 5xx or is slower than the old. It reads the ALB's metrics, and needs --shift and a bake of 5m or more. A --metric with requests and errors compares without either."`
	PassEarly       bool          `help:"End a bake as soon as the comparison has evidence enough that the new version is good. A later fault goes unseen."`
	NoEvidence      string        `default:"rollback" enum:"rollback,proceed,wait" help:"What a gate does with too little data: rollback, proceed or wait."`
	PauseAt         []int         `placeholder:"PERCENT" help:"Wait for promote after the bake at these traffic weights; 0 is before the first."`
	PauseTimeout    time.Duration `default:"1h" help:"How long a pause may last before the release is rolled back."`
	Hooks
	HookTimeout *time.Duration `placeholder:"DURATION" help:"How long each hook may take. Default: 1h."`
	KeepOld     time.Duration  `default:"0s" help:"Keep the old group this long, for rollback, and return once the traffic has moved."`
	KeepFailed  time.Duration  `default:"0s" help:"If the new version fails, keep one of its instances this long, out of all traffic, to be looked at; at most 168h."`
	SNS         []string       `spec:"Topics" name:"sns" placeholder:"NAME|ARN" help:"An SNS topic to notify as the release goes on."`
	Settle      time.Duration  `default:"120s" help:"How long the load balancer may take to apply a change of routing. Without --shift, cutover waits 10s of it at most, or all of it behind an NLB."`
	Lease       time.Duration  `default:"30s" help:"How long a dead process keeps others from continuing its release; at least 3s."`
	Force       bool           `help:"Release even if the service already runs this version."`

	refusal error
}

// Checks is the flag that every command which may have to pass a check has.
type Checks struct {
	Check []string `spec:"Checks" sep:"none" placeholder:"COMMAND|URL" help:"A shell command that must exit 0, or a URL that must answer 2xx, throughout each bake. Can be repeated. It is never stored, so whatever goes on with the release needs it too."`
}

// Hooks is the flag that every command which may have to run a hook has.
type Hooks struct {
	Hook []string `spec:"Hooks" sep:"none" placeholder:"STAGE=COMMAND" help:"A shell command to run once, at the stage before, healthy, live or rolled-back. Can be repeated. It is never stored, so whatever goes on with the release needs it too."`
}

package sandbox

// OwnedGroup is the name of the group that Owned adds.
const OwnedGroup = "shop-asg"

// Owned is the lines that add a long-lived group, as CloudFormation would own it.
// Its template's versions 1, 2 and 3 have the old, the good and the broken image.
const Owned = `
template shop ami-old ami-good ami-broken
target-group shop --interval 2s --drain 5s --rate 10
group shop-asg --template shop:1 --capacity 2:2:4 --target-groups shop --tag team=shop --set HealthCheckType=ELB;HealthCheckGracePeriod=60
cloudformation shop --groups shop-asg
policy shop-asg cpu
schedule shop-asg new-year --cron "0 0 1 1 *" --min 3
warm-pool shop-asg --min 1 --reuse
`

// FlakyVersion is the line that gives that template a version 4, which only a metric can tell from a good one.
const FlakyVersion = "template shop ami-flaky"

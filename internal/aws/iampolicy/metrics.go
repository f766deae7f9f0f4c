package iampolicy

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// SecretPrefix begins the names of the secrets that the Lambda may read. A parameter has a slash before it.
const SecretPrefix = "cutover/metrics/"

// AddMetrics adds what reading the metrics takes.
func AddMetrics(needs *orchestrator.Needs, metrics []metric.Definition) {
	for _, d := range metrics {
		switch {
		case d.Provider == metric.CloudWatch:
			needs.Features = distinct(slices.Concat(needs.Features, []string{CloudWatchQueries}))
		case d.SigV4:
			needs.Workspaces = append(needs.Workspaces, d.URL)
		case d.Secret != "":
			needs.Secrets = append(needs.Secrets, d.Secret)
		}
	}
}

// LambdaMayRead reports whether a metric's secret is under SecretPrefix.
func LambdaMayRead(secret string) bool { return underPrefix.MatchString(secret) }

var underPrefix = regexp.MustCompile(
	`^(secretsmanager:(arn:.+:secret:)?|ssm:(arn:.+:parameter)?/)` + SecretPrefix)

// allowMetrics goes by names alone: no feature opens every secret or workspace.
func (w *writer) allowMetrics() {
	w.allow("QueryWorkspaces", w.workspaceARNs(), nil, grant{always, "aps", "QueryMetrics"})
	secrets, parameters := w.secretARNs()
	w.allow("ReadMetricSecrets", secrets, nil, grant{always, "secretsmanager", "GetSecretValue"})
	w.allow("ReadMetricParameters", parameters, nil, grant{always, "ssm", "GetParameter"})
}

// stackMetrics is a managed policy in the template, since the role's own has no room for it.
func stackMetrics(region, account string) []Statement {
	w := writer{Scope: Scope{Region: region, Account: account}}
	w.Secrets = []string{"secretsmanager:" + SecretPrefix + "*", "ssm:/" + SecretPrefix + "*"}
	anyRegion := Scope{Account: account} // teams keep one workspace for several
	w.allow("QueryWorkspaces", anyRegion.arns("aps", "workspace/*"), nil, grant{always, "aps", "QueryMetrics"})
	w.allowMetrics()
	return w.statements
}

var (
	workspaceID   = regexp.MustCompile(`^ws-[\w-]+$`)
	workspaceHost = regexp.MustCompile(`aps-workspaces(?:-fips)?\.([a-z0-9-]+)\.`)
)

// workspaceARNs has any workspace for an address that names none, such as a proxy's.
func (s Scope) workspaceARNs() (arns []string) {
	for _, text := range s.Workspaces {
		where, id := s, "*"
		if address, err := url.Parse(text); err == nil {
			id = cmp.Or(workspaceID.FindString(path.Base(address.Path)), id)
			if host := workspaceHost.FindStringSubmatch(address.Host); host != nil {
				where.Region = host[1]
			}
		}
		arns = append(arns, where.arns("aps", "workspace/"+id)...)
	}
	return arns
}

func (s Scope) secretARNs() (secrets, parameters []string) {
	const randomEnd = "-??????" // Secrets Manager adds it to the name in an ARN
	for _, secret := range s.Secrets {
		switch store, name, _ := strings.Cut(secret, ":"); {
		case store == "ssm":
			parameters = append(parameters, s.parameterARN(name))
		case strings.HasPrefix(name, "arn:"):
			secrets = append(secrets, name, name+randomEnd)
		default:
			secrets = append(secrets, s.arns("secretsmanager", "secret:"+name+randomEnd)...)
		}
	}
	return secrets, parameters
}

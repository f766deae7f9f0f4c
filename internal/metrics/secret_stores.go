package metrics

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cutover/cutover/metric"
)

// secretStore is one call in AWS's JSON protocol. The SDK's two clients would add far more than they save.
type secretStore struct {
	name, target, action string
}

var secretStores = map[string]secretStore{
	"secretsmanager": {"Secrets Manager", "secretsmanager", "GetSecretValue"},
	"ssm":            {"Parameter Store", "AmazonSSM", "GetParameter"},
}

type secretInput struct {
	SecretID       string `json:"SecretId,omitempty"`
	Name           string `json:",omitempty"`
	WithDecryption bool   `json:",omitempty"`
}

type secretOutput struct {
	SecretString string
	Parameter    struct{ Value string }
	Type         string `json:"__type"`
	Message      string
}

// fetch reads secretsmanager:NAME or ssm:NAME. A name that is an ARN is read in its own region.
func (s *secrets) fetch(ctx context.Context, secret string) (string, error) {
	service, name, _ := strings.Cut(secret, ":")
	store, known := secretStores[service]
	region := s.region
	if parsed, err := arn.Parse(name); err == nil {
		region = parsed.Region
	}
	// The region becomes a part of the host that gets our signature.
	if !known || name == "" || !aRegion.MatchString(region) {
		return "", malformed("the metric's secret names none: give secretsmanager:NAME or ssm:NAME")
	}
	input := secretInput{SecretID: name}
	if service == "ssm" {
		input = secretInput{Name: name, WithDecryption: true}
	}
	body, _ := json.Marshal(input) // it has only text
	endpoint := cmp.Or(aws.ToString(s.endpoint), "https://"+service+"."+region+"."+domainOf(region))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return "", malformed("the endpoint of %s is no web address: correct AWS_ENDPOINT_URL", store.name)
	}
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	request.Header.Set("X-Amz-Target", store.target+"."+store.action)
	hidden, err := s.signer.sign(request, body, service, region)
	if err != nil {
		return "", err
	}
	got, err := exchange(s.client, request, server{name: store.name, hidden: hidden}, s.now)
	if err != nil {
		return "", err
	}
	var output secretOutput
	understood := json.Unmarshal(got.body, &output) == nil
	if got.status == http.StatusOK && understood {
		return cmp.Or(output.SecretString, output.Parameter.Value), nil
	}
	switch code := output.Type[strings.LastIndex(output.Type, "#")+1:]; {
	case code == "ResourceNotFoundException", code == "ParameterNotFound":
		return "", denied("the secret %s does not exist in %s: create it, or correct its name", secret, region)
	case code == "AccessDeniedException":
		return "", denied("the secret %s may not be read: allow %s:%s on it, and kms:Decrypt on any key of your own",
			secret, service, store.action)
	case code == "", code == "ThrottlingException", code == "ExpiredTokenException",
		got.status >= http.StatusInternalServerError:
		return "", got.fail(metric.ErrUnavailable, "did not give the secret "+secret, cmp.Or(code, got.statusText()))
	default:
		return "", got.fail(metric.ErrDenied, "did not give the secret "+secret, code+": "+output.Message)
	}
}

func domainOf(region string) string {
	switch area, _, _ := strings.Cut(region, "-"); area {
	case "cn":
		return "amazonaws.com.cn"
	case "eusc":
		return "amazonaws.eu"
	default:
		return "amazonaws.com"
	}
}

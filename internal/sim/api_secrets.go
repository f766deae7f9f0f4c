package sim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// SetSecret stores a secret as secretsmanager:NAME, or a SecureString parameter as ssm:NAME.
func (w *World) SetSecret(name, value string) {
	if w.secrets == nil {
		w.secrets = map[string]string{}
	}
	w.secrets[name] = value
}

// secretSuffix stands for the six random characters that end a secret's ARN.
const secretSuffix = "-Ab12Cd"

func (w *World) serveSecrets(action string, body []byte) (int, []byte) {
	var in struct {
		SecretID                             string `json:"SecretId"`
		Name, Path, Value, Type              string
		Names                                []string
		WithDecryption, Recursive, Overwrite bool
		Filters, ParameterFilters            []json.RawMessage
	}
	_ = json.Unmarshal(body, &in) // what does not parse names nothing
	var value []byte
	var failed *fault
	switch action {
	case "GetSecretValue":
		value, failed = w.getSecretValue(in.SecretID)
	case "GetParameter":
		value, failed = w.getParameter(in.Name, in.WithDecryption)
	case "GetParameters":
		value, failed = w.getParameters(in.Names, in.WithDecryption)
	case "DescribeParameters", "GetParametersByPath":
		value, failed = w.listParameters(action, in.Path, in.Recursive)
		if len(in.Filters)+len(in.ParameterFilters) > 0 {
			failed = refuse("InvalidFilterKey", "The simulator has no filters for %s: use --query.", action)
		}
	case "PutParameter":
		value, failed = []byte("{}"), w.putParameter(parameter{in.Name, in.Type, in.Value}, in.Overwrite)
	default:
		failed = unknownCall("UnknownOperationException", action)
	}
	if failed == nil {
		return http.StatusOK, value
	}
	if strings.HasPrefix(failed.code, "AccessDenied") {
		failed = refuse("AccessDeniedException", "%s", failed.message)
	}
	return failed.asJSON()
}

func (w *World) getSecretValue(id string) ([]byte, *fault) {
	name, isARN := strings.CutPrefix(id, w.arnOf("secretsmanager", "secret:"))
	if isARN {
		name = strings.TrimSuffix(name, secretSuffix)
	}
	arn := w.arnOf("secretsmanager", "secret:"+name+secretSuffix)
	failed := cmp.Or(
		w.interfere("secretsmanager", "ThrottlingException", "GetSecretValue", nil),
		w.authorize("secretsmanager:GetSecretValue", arn, nil),
	)
	value, found := w.secrets["secretsmanager:"+name]
	if !found {
		failed = cmp.Or(failed, refuse("ResourceNotFoundException", "There is no such secret."))
	}
	reply, _ := json.Marshal(map[string]string{"ARN": arn, "Name": name, "SecretString": value})
	return reply, failed
}

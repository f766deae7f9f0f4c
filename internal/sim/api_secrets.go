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

func isForSecret(r *http.Request) bool {
	service, _, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	return service == "secretsmanager" || service == "AmazonSSM"
}

// secretSuffix stands for the six random characters that end a secret's ARN.
const secretSuffix = "-Ab12Cd"

func (w *World) serveSecrets(action string, body []byte) (int, []byte) {
	var in struct {
		SecretID       string `json:"SecretId"`
		Name           string
		WithDecryption bool
	}
	_ = json.Unmarshal(body, &in) // what does not parse names nothing
	var value []byte
	var failed *fault
	switch action {
	case "GetSecretValue":
		value, failed = w.getSecretValue(in.SecretID)
	case "GetParameter":
		value, failed = w.getParameter(in.Name, in.WithDecryption)
	default:
		failed = unknownCall("UnknownOperationException", action)
	}
	if failed == nil {
		return http.StatusOK, value
	}
	if strings.HasPrefix(failed.code, "AccessDenied") {
		failed = refuse("AccessDeniedException", "%s", failed.message)
	}
	reply, _ := json.Marshal(map[string]string{"__type": failed.code, "message": failed.message})
	return failed.status, reply
}

func (w *World) getSecretValue(id string) ([]byte, *fault) {
	name, isARN := strings.CutPrefix(id, arnOf("secretsmanager", "secret:"))
	if isARN {
		name = strings.TrimSuffix(name, secretSuffix)
	}
	arn := arnOf("secretsmanager", "secret:"+name+secretSuffix)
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

func (w *World) getParameter(id string, decrypt bool) ([]byte, *fault) {
	name := strings.TrimPrefix(id, arnOf("ssm", "parameter"))
	failed := cmp.Or(
		w.interfere("ssm", "ThrottlingException", "GetParameter", nil),
		w.authorize("ssm:GetParameter", arnOf("ssm", "parameter/"+strings.TrimPrefix(name, "/")), nil),
	)
	value, found := w.secrets["ssm:"+name]
	if !found {
		failed = cmp.Or(failed, refuse("ParameterNotFound", ""))
	}
	if !decrypt {
		value = "AQICAHh0ZXh0IHRoYXQgb25seSBLTVMgY2FuIHJlYWQ="
	}
	parameter := map[string]string{"Name": name, "Type": "SecureString", "Value": value}
	reply, _ := json.Marshal(map[string]map[string]string{"Parameter": parameter})
	return reply, failed
}

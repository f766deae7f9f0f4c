package sim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/smithy-go/encoding/cbor"
)

// This file tells the services apart, and refuses a call in the wire format that its sender reads.

// Scope is what a request was signed for. It is empty for one that was not.
type Scope struct{ Region, Service string }

var credentialScope = regexp.MustCompile(`/[0-9]{8}/([^/]+)/([^/]+)/aws4_request`)

// ScopeOf reads a request's Authorization header.
func ScopeOf(r *http.Request) Scope {
	if found := credentialScope.FindStringSubmatch(r.Header.Get("Authorization")); found != nil {
		return Scope{Region: found[1], Service: found[2]}
	}
	return Scope{}
}

const (
	json10, json11 = "application/x-amz-json-1.0", "application/x-amz-json-1.1"
	cloudWatch     = "GraniteServiceVersion20100801"
)

// protocol is how one service is spoken to.
type protocol struct {
	contentType string
	serve       func(w *World, action string, body []byte) (status int, reply []byte)
}

// jsonAPIs goes by the first part of X-Amz-Target.
var jsonAPIs = map[string]protocol{
	"DynamoDB_20120810":      {json10, (*World).serveDynamoDB},
	"AWSStepFunctions":       {json10, (*World).serveStates},
	cloudWatch:               {json10, (*World).serveCloudWatchJSON},
	"secretsmanager":         {json11, (*World).serveSecrets},
	"AmazonSSM":              {json11, (*World).serveSecrets},
	"ServiceQuotasV20190624": {json11, (*World).serveQuotas},
}

// protocolOf reports false for a service that the simulator lacks. The Query protocol decides that for itself.
func protocolOf(r *http.Request, call Call) (protocol, bool) {
	if service, _, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), "."); isJSON {
		found, known := jsonAPIs[service]
		return found, known
	}
	if isCBOR(r) {
		return protocol{"application/cbor", (*World).serveCloudWatch}, strings.Contains(r.URL.Path, cloudWatch)
	}
	return protocol{"text/xml", (*World).serveQuery}, call.Action != ""
}

func isCBOR(r *http.Request) bool { return r.Header.Get("Smithy-Protocol") == "rpc-v2-cbor" }

func unknownCall(code, call string) *fault {
	return refuse(code, "The simulator does not have the call %s. It has those that cutover makes, "+
		"and the common describes of the same services.", call)
}

func unknownService(r *http.Request, call Call) *fault {
	name := cmp.Or(call.Action, r.Method+" "+r.URL.Path)
	if service := ScopeOf(r).Service; service != "" {
		name += " of " + service
	}
	return unknownCall("UnknownOperationException", name)
}

// Refuse answers a call of any service with an error.
func Refuse(out http.ResponseWriter, r *http.Request, code, message string) {
	status, reply := refuse(code, "%s", message).answer(r, out.Header())
	out.WriteHeader(status)
	_, _ = out.Write(reply) // the caller may have gone
}

func (f *fault) answer(r *http.Request, header http.Header) (int, []byte) {
	service := ScopeOf(r).Service
	isQuery := strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
	switch {
	case isCBOR(r):
		header.Set("Smithy-Protocol", "rpc-v2-cbor")
		header.Set("Content-Type", "application/cbor")
		return f.asCBOR()
	case isQuery || slices.Contains([]string{"s3", "route53", "cloudfront"}, service):
		header.Set("Content-Type", "text/xml")
		return f.asXML(service)
	default:
		header.Set("Content-Type", json11)
		header.Set("X-Amzn-Errortype", f.code)
		return f.asJSON()
	}
}

func (f *fault) asXML(service string) (int, []byte) {
	reply := branch("Error", leaf("Code", f.code), leaf("Message", f.message))
	switch service {
	case "s3":
	case "ec2":
		reply = branch("Response", branch("Errors", reply))
	default:
		reply = branch("ErrorResponse", reply)
	}
	return f.status, reply.xml("member")
}

func (f *fault) asJSON() (int, []byte) {
	reply, _ := json.Marshal(map[string]string{"__type": f.code, "message": f.message}) // plain data
	return f.status, reply
}

func (f *fault) asCBOR() (int, []byte) {
	return f.status, cbor.Encode(cbor.Map{"__type": cbor.String(f.code), "message": cbor.String(f.message)})
}

package sim

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// CallerHeader lets a client name itself, for Happening.Caller.
const CallerHeader = "X-Sim-Caller"

// fault is an error response.
type fault struct {
	status        int
	code, message string
}

func refuse(code, format string, args ...any) *fault {
	return &fault{status: http.StatusBadRequest, code: code, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *fault { return refuse("ValidationError", format, args...) }

// A queryAction returns the children of its result element.
type queryAction func(*World, *node) ([]*node, *fault)

type queryAPI struct {
	name     string
	throttle string
	actions  map[string]queryAction
}

// queryAPIs goes by the Version parameter, since one endpoint serves them all.
var queryAPIs = map[string]queryAPI{
	"2011-01-01": {"autoscaling", "Throttling", joined(groupActions, fittingActions, launchConfigurationActions)},
	"2015-12-01": {
		"elasticloadbalancing",
		"ThrottlingException",
		joined(balancerActions, ruleActions, targetGroupActions, builtBalancerActions),
	},
	"2012-06-01": {"elasticloadbalancing", "Throttling", classicActions},
	"2016-11-15": {
		"ec2",
		"RequestLimitExceeded",
		joined(templateActions, templateVersionActions, inventoryActions, instanceActions, networkActions),
	},
	"2010-08-01": {"cloudwatch", "Throttling", map[string]queryAction{
		"DescribeAlarms": byQuery("DescribeAlarms"), "SetAlarmState": byQuery("SetAlarmState"),
	}},
	"2010-05-15": {"cloudformation", "Throttling", stackActions},
	"2010-03-31": {"sns", "Throttling", topicActions},
	"2010-05-08": {"iam", "Throttling", joined(iamActions, roleActions)},
	"2011-06-15": {"sts", "Throttling", stsActions},
}

func joined(tables ...map[string]queryAction) map[string]queryAction {
	all := map[string]queryAction{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

const largestRequest = 1 << 20

// Call is what a request asks for.
type Call struct {
	Action string
	// Store is set for DynamoDB.
	Store bool
}

// Writes reports whether the call can change the account. RunInstances is only ever a dry run.
func (c Call) Writes() bool {
	return !slices.ContainsFunc(
		[]string{"Describe", "Get", "Query", "Scan", "Assume", "List", "RunInstances", "Publish"},
		func(verb string) bool { return strings.HasPrefix(c.Action, verb) })
}

// CallOf reads a request's action from its headers or body.
func CallOf(r *http.Request, body []byte) Call {
	if isForPrometheus(r) {
		return Call{Action: QueryMetrics}
	}
	if service, action, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), "."); isJSON {
		return Call{Action: action, Store: strings.HasPrefix(service, "DynamoDB")}
	}
	if isCBOR(r) {
		return Call{Action: path.Base(r.URL.Path)}
	}
	for pair := range bytes.SplitSeq(body, []byte("&")) {
		if action, found := bytes.CutPrefix(pair, []byte("Action=")); found {
			return Call{Action: string(action)}
		}
	}
	return Call{}
}

// ServeHTTP answers one call, at the world's present time.
func (w *World) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(out, r.Body, largestRequest))
	if err != nil {
		http.Error(out, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	status, reply := w.serve(r, body, out.Header())
	out.WriteHeader(status)
	_, _ = out.Write(reply) // the caller may have gone
}

// serve returns a reply's status and body, and fills in its header.
func (w *World) serve(r *http.Request, body []byte, header http.Header) (int, []byte) {
	if len(body) > largestRequest {
		return http.StatusRequestEntityTooLarge, []byte("request body too large")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.caller = r.Header.Get(CallerHeader)
	defer func() { w.caller = "" }()
	if isForPrometheus(r) {
		return w.servePrometheus(r, body, header)
	}
	call := CallOf(r, body)
	protocol, known := protocolOf(r, call)
	if !known {
		return unknownService(r, call).answer(r, header)
	}
	status, reply := protocol.serve(w, call.Action, body)
	header.Set("Date", w.onOwnClock(w.now).UTC().Format(http.TimeFormat))
	header.Set("Content-Type", protocol.contentType)
	if isCBOR(r) {
		header.Set("Smithy-Protocol", "rpc-v2-cbor")
	}
	if call.Store {
		header.Set("X-Amz-Crc32", strconv.FormatUint(uint64(crc32.ChecksumIEEE(reply)), 10))
	}
	return status, reply
}

func (w *World) serveQuery(action string, body []byte) (int, []byte) {
	form, _ := url.ParseQuery(string(body)) // what does not parse has no action
	api := queryAPIs[form.Get("Version")]
	var result []*node
	var failed *fault
	if handle, known := api.actions[action]; !known {
		failed = unknownCall("InvalidAction", action)
	} else if failed = w.interfere(api.name, api.throttle, action, form); failed == nil {
		in := parseQuery(form)
		if failed = w.authorizeQuery(api.name, action, in); failed == nil {
			result, failed = handle(w, in)
		}
	}
	switch {
	case failed != nil:
		return failed.asXML(api.name)
	case api.name == "ec2":
		return http.StatusOK, branch(action+"Response", result...).xml("item")
	default:
		return http.StatusOK, branch(action+"Response", branch(action+"Result", result...)).xml("member")
	}
}

// page cuts one page out of a list, and returns the token of the next.
func (w *World) page(items []*node, in *node, sizeField string, usual, most int) ([]*node, *node, *fault) {
	size := in.number(sizeField, usual)
	if size < 1 || size > most {
		return nil, nil, invalid("Value '%d' at '%s' failed to satisfy constraint: Member must be between 1 and %d",
			size, sizeField, most)
	}
	if w.Timing.PageSize > 0 {
		size = min(size, w.Timing.PageSize)
	}
	start := min(max(in.number("NextToken", 0), 0), len(items))
	end := min(start+size, len(items))
	return items[start:end], when(end < len(items), leaf("NextToken", strconv.Itoa(end))), nil
}

// paged is page for the usual reply: one list and a token.
func (w *World) paged(name string, items []*node, in *node, usual, most int) ([]*node, *fault) {
	items, next, failed := w.page(items, in, "MaxRecords", usual, most)
	return []*node{{name: name, children: items}, next}, failed
}

package sim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
)

// StateMachine is the ARN of the only one. Whoever observes ExecutionStarted plays its part.
const StateMachine = "arn:aws:states:" + Region + ":" + Account + ":stateMachine:cutover"

// StateMachine is that ARN in this region.
func (w *World) StateMachine() string { return w.arnOf("states", "stateMachine:cutover") }

var executionName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,80}$`)

func (w *World) serveStates(action string, body []byte) (int, []byte) {
	var in struct{ StateMachineArn, Name, Input string }
	_ = json.Unmarshal(body, &in) // what does not parse names no state machine
	failed := cmp.Or(
		w.interfere("states", "ThrottlingException", action, nil),
		w.authorize("states:"+action, in.StateMachineArn, nil),
	)
	switch {
	case failed != nil:
	case action != "StartExecution":
		failed = unknownCall("UnknownOperationException", action)
	case in.StateMachineArn != w.StateMachine():
		failed = refuse("StateMachineDoesNotExist", "State Machine Does Not Exist: '%s'", in.StateMachineArn)
	case !executionName.MatchString(in.Name):
		failed = refuse("InvalidName", "Invalid Name: '%s'", in.Name)
	case !json.Valid([]byte(in.Input)):
		failed = refuse("InvalidExecutionInput", "The input is not JSON")
	case w.executions[in.Name]:
		failed = refuse("ExecutionAlreadyExists", "Execution Already Exists: '%s'", in.Name)
	}
	if failed != nil {
		return failed.asJSON()
	}
	w.executions[in.Name] = true
	w.tell(Happening{Kind: ExecutionStarted, Event: []byte(in.Input)})
	return http.StatusOK, []byte("{}")
}

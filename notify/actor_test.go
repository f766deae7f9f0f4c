package notify

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/cutover/cutover/orchestrator"
)

func TestSlackGetsAMessageAsTextAndOnlyTheJobAsALink(t *testing.T) {
	type message struct{ Text, Parse string }
	posted := make(chan message, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m message
		_ = json.NewDecoder(r.Body).Decode(&m)
		posted <- m
	}))
	defer server.Close()
	err := Slack(server.URL)(t.Context(), orchestrator.Event{
		Message: "it was rolled back",
		Actor:   &orchestrator.Actor{ARN: "ann", Message: "<!here> <https://a|b>\x1b", Job: "https://ci/1?a&b"},
		Decision: &orchestrator.Decision{
			Action: orchestrator.ActionAborted, Actor: orchestrator.Actor{ARN: "<@U1>", Job: "https://u:secret@ci/2"},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := message{Parse: "none", Text: `cutover: it was rolled back
Started by ann
  | &lt;!here&gt; &lt;https://a|b&gt;\x1b
  Job: <https://ci/1?a&amp;b>
Aborted by &lt;@U1&gt;`}
	if got := <-posted; got != want {
		t.Errorf("got %q", got)
	}
}

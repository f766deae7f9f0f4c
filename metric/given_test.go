package metric

import (
	"encoding/json"
	"testing"
)

func TestAStoredDefinitionIsGivenOnlyOnceItsSourceIsVouchedFor(t *testing.T) {
	own := Definition{Name: "errors", Source: Source{Provider: Prometheus, URL: "https://ours", TokenEnv: "TOKEN"}}
	elsewhere, otherSecret := own, own
	elsewhere.URL, otherSecret.TokenEnv = "https://theirs", "AWS_SECRET_ACCESS_KEY"
	data, _ := json.Marshal([]Definition{own, elsewhere, otherSecret})
	var stored []Definition
	if err := json.Unmarshal(data, &stored); err != nil {
		t.Fatal(err)
	}
	if !own.Given() || !stored[0].Equal(own) {
		t.Errorf("%+v came back as %+v", own, stored[0])
	}
	given := OnlyGiven(Vouch(stored, []Definition{own}))
	if len(given) != 1 || !given[0].Equal(own) {
		t.Errorf("these are given: %+v", given)
	}
	if given := OnlyGiven(stored); len(given) > 0 {
		t.Errorf("these are given with nobody to vouch for them: %+v", given)
	}
}

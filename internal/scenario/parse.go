// Package scenario reads and plays scenarios: text files that set up a simulated
// account, run cutover against it, and say what should come of it. A checker
// holds every run to the promises, whatever the scenario itself expects.
//
// It may import any package but cli itself. No code that runs a real release imports it.
package scenario

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/kong"

	"github.com/cutover/cutover/internal/aws/iampolicy"
)

// Largest is the size limit of a scenario, in bytes.
const Largest = 64 << 10

// Scenario is a parsed scenario. It can be played many times, side by side.
type Scenario struct {
	Name string
	// Title is the comment before its first line.
	Title string
	lines []line
	// scope is worked out by the first play.
	scope      iampolicy.Scope
	policyOnce sync.Once
}

type line struct {
	number int
	text   string
	verb   verb
}

// verb is what a line does.
type verb interface{ act(*stage) error }

// grammar has a field for each word that a line can start with.
type grammar struct {
	AWS         setTiming      `cmd:"" name:"aws"`
	Image       addImage       `cmd:""`
	Parameter   setParameter   `cmd:""`
	Template    addVersions    `cmd:""`
	TargetGroup addTargetGroup `cmd:""`
	Group       addGroup       `cmd:""`
	Quotas      setQuotas      `cmd:""`
	Addresses   setAddresses   `cmd:""`
	Full        fillZones      `cmd:""`
	Policy      addPolicy      `cmd:""`
	Alarm       addAlarm       `cmd:""`
	Schedule    addSchedule    `cmd:""`
	Rule        setRule        `cmd:""`
	Gate        setGate        `cmd:""`
	Metric      defineMetric   `cmd:""`
	Secret      storeSecret    `cmd:""`
	Load        changeLoad     `cmd:""`
	Set         changeSetting  `cmd:""`

	Prometheus startPrometheus `cmd:""`
	Bursts     startBursts     `cmd:""`

	Cutover struct {
		Deploy   runDeploy   `cmd:""`
		Plan     runPlan     `cmd:""`
		Apply    runApply    `cmd:""`
		Resume   runResume   `cmd:""`
		Abort    runAbort    `cmd:""`
		Promote  runPromote  `cmd:""`
		Rollback runRollback `cmd:""`
		Sweep    runSweep    `cmd:""`
		Destroy  runDestroy  `cmd:""`
		Follow   runFollow   `cmd:""`
	} `cmd:""`
	stackLines

	When           when           `cmd:""`
	Wait           wait           `cmd:""`
	Break          breakGroup     `cmd:""`
	Mend           repairGroup    `cmd:""`
	Scale          scaleGroup     `cmd:""`
	Resize         resizeGroup    `cmd:""`
	Attach         attachGroup    `cmd:""`
	Standby        standBy        `cmd:""`
	EndStandby     endStandby     `cmd:""`
	Untag          untagGroup     `cmd:""`
	DeleteGroup    deleteGroup    `cmd:""`
	DeleteTemplate deleteTemplate `cmd:""`
	DeleteTable    deleteTable    `cmd:""`
	Fail           failCalls      `cmd:""`
	Interrupt      interrupt      `cmd:""`
	Stop           stop           `cmd:""`
	Kill           kill           `cmd:""`

	rehearsalLines
	workloadLines
	ownerLines

	Expect expectations `cmd:""`
}

// Read parses a scenario. An error names the line.
func Read(name string, r io.Reader) (*Scenario, error) {
	data, err := io.ReadAll(io.LimitReader(r, Largest+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(data) > Largest:
		return nil, fmt.Errorf("%s is larger than the %d KiB that a scenario may be", name, Largest>>10)
	case slices.Contains(data, 0):
		return nil, fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", name)
	}
	s := &Scenario{Name: name}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(data))
	for i, raw := range strings.Split(text, "\n") {
		raw = strings.Join(strings.Fields(raw), " ")
		if comment, isComment := strings.CutPrefix(raw, "#"); isComment || raw == "" {
			if len(s.lines) == 0 {
				s.Title = strings.TrimSpace(s.Title + " " + strings.TrimSpace(comment))
			}
			continue
		}
		raw, _, _ = strings.Cut(raw, " # ")
		parsed, err := parseLine(raw)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		s.lines = append(s.lines, line{number: i + 1, text: raw, verb: parsed})
	}
	if len(s.lines) == 0 {
		return nil, fmt.Errorf("%s has no lines to play", name)
	}
	return s, nil
}

func parseLine(text string) (verb, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = ' '
	words, err := reader.Read()
	if err != nil {
		return nil, errors.New("its double quotes do not pair up around whole words")
	}
	then := slices.Index(words, "then")
	if words[0] != "when" {
		return parseWords(words)
	}
	if then < 0 || then == len(words)-1 {
		return nil, errors.New("write it as: when EVENT GROUP [--after DURATION] then LINE")
	}
	condition, err := parseWords(words[:then])
	if err != nil {
		return nil, err
	}
	trigger := condition.(*when)
	if trigger.then, err = parseWords(words[then+1:]); err != nil {
		return nil, err
	}
	switch trigger.then.(type) {
	case *wait, *when, expectation:
		return nil, fmt.Errorf("%q cannot follow then", words[then+1])
	}
	return trigger, nil
}

// everyLine is the grammar's tree. It is only read: a parser fills in the values that it was built on.
var everyLine = sync.OnceValue(func() *kong.Node { return kong.Must(&grammar{}, kong.NoDefaultHelp()).Model.Node })

// parseAlone builds a parser for the one kind of line that the words begin, which is far quicker.
func parseAlone(words []string) (v verb, parsed bool) {
	node := everyLine()
	for len(node.Children) > 0 {
		i := slices.IndexFunc(node.Children, func(child *kong.Node) bool {
			return len(words) > 0 && child.Name == words[0]
		})
		if i < 0 || len(node.Flags) > 0 {
			return nil, false
		}
		node, words = node.Children[i], words[1:]
	}
	v = reflect.New(node.Target.Type()).Interface().(verb)
	parser, err := kong.New(v, kong.NoDefaultHelp())
	if err == nil {
		_, err = parser.Parse(words)
	}
	return v, err == nil
}

func parseWords(words []string) (verb, error) {
	if v, parsed := parseAlone(words); parsed {
		return v, nil
	}
	return parseAmongAll(words) // which can say what was meant
}

func parseAmongAll(words []string) (verb, error) {
	parser, err := kong.New(&grammar{}, kong.NoDefaultHelp())
	if err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(words)
	if err != nil {
		return nil, err
	}
	return parsed.Selected().Target.Addr().Interface().(verb), nil
}

func has[V verb](s *Scenario, match func(V) bool) bool {
	return slices.ContainsFunc(s.lines, func(l line) bool {
		v, is := l.verb.(V)
		return is && match(v)
	})
}

package tffile

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRedactorHidesMarkedValuesAndTheirCopies(t *testing.T) {
	plan, err := ReadPlan(strings.NewReader(`{"output_changes":{"o":{
		"before":{"a":{"key":"hunter2"},"list":[1,2],"copy":["hunter2"],"big":12345678901234567890,"unset":null},
		"before_sensitive":{"a":true,"list":[false,true],"copy":[],"unset":true}}}}`))
	require.NoError(t, err)
	var r Redactor
	value, mask := plan.OutputChanges["o"].Before, plan.OutputChanges["o"].BeforeSensitive
	r.Learn(value, mask)
	text, err := json.Marshal(r.Hide(value, mask))
	require.NoError(t, err)
	require.Equal(t, `{"a":"(sensitive value)","big":12345678901234567890,"copy":["(sensitive value)"],"list":[1,"(sensitive value)"],`+
		`"unset":null}`, string(text))
}

func TestAPlanThatIsCutOffIsRefused(t *testing.T) {
	for _, text := range []string{"", `{"resource_changes":[`} {
		_, err := ReadPlan(strings.NewReader(text))
		require.ErrorIs(t, err, ErrNotPlan)
	}
}

// redacted returns, as JSON and as text, a plan with these changes in which the variable "pw" is secret.
func redacted(t *testing.T, tracked bool, changes string) (string, Redaction) {
	t.Helper()
	plan, err := ReadPlan(strings.NewReader(fmt.Sprintf(`{"variables":{"pw":{"value":"hunter&2"}},
		"configuration":{"root_module":{"variables":{"pw":{"sensitive":%t}}}},"resource_changes":[%s]}`, tracked, changes)))
	require.NoError(t, err)
	found := plan.Redact(func(name string) bool { return name == "pw" })
	text, err := json.Marshal(plan.ResourceChanges)
	require.NoError(t, err)
	return string(text) + plan.ResourcesText(), found
}

func TestRedactHides(t *testing.T) {
	for name, c := range map[string]struct {
		changes, secret string
		beyondMarks     bool
	}{
		"what is marked": {secret: "derived", changes: `{"change":{"actions":["create"],
			"after":{"a":"derived","b":"shown"},"after_sensitive":{"a":true}}}`},
		"a short echo, by its place": {secret: "xy", beyondMarks: true, changes: `{"change":{"actions":["delete"],
			"before":{"input":{"k":"xy"},"output":{"k":"xy"},"b":"shown"},"before_sensitive":{"input":{"k":true}}}}`},
		"an echo within another resource's value": {secret: "derived", beyondMarks: true, changes: `{"change":{"actions":["no-op"],
			"after":{"input":"derived","output":"derived"},"after_sensitive":{"input":true}}},
			{"change":{"actions":["create"],"after":{"url":"https://derived@host","b":"shown"}}}`},
		"an echo within a longer text": {secret: "derived", beyondMarks: true, changes: `{"change":{"actions":["delete"],
			"before":{"prefix":"derived","id":"derived-fox","b":"shown"},"before_sensitive":{"prefix":true}}}`},
		"the echo of an old secret that had no mark": {secret: "former", beyondMarks: true, changes: `{"change":{"actions":["update"],
			"before":{"input":"former","output":"former"},"after":{"input":"now","b":"shown"},"after_sensitive":{"input":true}}}`},
		"an unmarked spelling of the variable": {secret: "hunter", beyondMarks: true, changes: `{"change":{"actions":["delete"],
			"before":{"url":"x?hunter%262","b":"shown"}}}`},
		"a secret in an address": {secret: "hunter", beyondMarks: true, changes: `{"address":"a.b[\"hunter&2\"]","index":"hunter&2",
			"change":{"actions":["create"],"after":{"b":"shown"}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			text, found := redacted(t, true, c.changes)
			require.NotContains(t, text, c.secret)
			require.Contains(t, text, `b = "shown"`)
			require.Equal(t, c.beyondMarks, found.BeyondMarks)
		})
	}
}

func TestAPlanThatDidNotTrackASecretShowsNoValue(t *testing.T) {
	text, found := redacted(t, false, `{"address":"a.b","change":{"actions":["create"],"after":{"a":"any function of it","n":12}}}`)
	require.Contains(t, text, "a.b will be created")
	require.NotContains(t, text, "function")
	require.NotContains(t, text, "12")
	require.True(t, found.BeyondMarks)
}

const echoingState = `{"version":4,"outputs":{"url":{"value":"https://%[1]s@host"},"name":{"value":"plain"},"old":{"value":"%[2]s"}},
	"resources":[{"mode":"managed","type":"terraform_data","name":"a","instances":[{"attributes":{"id":"%[1]s","name":"%[1]s",
	"input":{"value":{"l":[1,"%[1]s"]},"type":"t"},"output":{"value":{"l":[1,"%[1]s"]},"type":"t"}},"sensitive_attributes":[
	[{"type":"get_attr","value":"name"}],
	[{"type":"get_attr","value":"input"},{"type":"get_attr","value":"l"},{"type":"index","value":{"value":1,"type":"number"}}]]}]}]}`

func TestAStateHidesTheOutputsAndIDsThatHoldAnEcho(t *testing.T) {
	state, err := ParseState(fmt.Appendf(nil, echoingState, "hunter2", ""))
	require.NoError(t, err)
	summary, err := json.Marshal(state)
	require.NoError(t, err)
	again, err := ParseState(summary)
	require.NoError(t, err)
	for _, state := range []*State{state, again} {
		require.True(t, state.Outputs["url"].Sensitive && state.Outputs["url"].Undeclared)
		require.False(t, state.Outputs["name"].Sensitive)
		require.Equal(t, map[string]string{"terraform_data.a": ""}, state.RemoteIDs())
	}
}

func TestComparedStatesShowNoSecretOfEitherOrOfToday(t *testing.T) {
	before, after := fmt.Appendf(nil, echoingState, "hunter1", "rotated1"), fmt.Appendf(nil, echoingState, "hunter2", "rotated2")
	diff, err := DiffStates(before, after, nil, []string{"old"})
	require.NoError(t, err)
	text := diff.ResourcesText() + diff.OutputsText()
	require.Contains(t, text, "~ url = "+Redacted+" -> "+RedactedChanged)
	require.NotRegexp(t, "hunter|rotated", text)
}

func TestAStateHidesAnOutputThatHoldsAnEchoWithinALongerText(t *testing.T) {
	state, err := ParseState([]byte(`{"version":4,"outputs":{"pet":{"value":"hunter2-fox"},"region":{"value":"north-1"}},
		"resources":[{"mode":"managed","type":"pet","name":"a","instances":[{
		"attributes":{"id":"hunter2-fox","prefix":"hunter2","login":{"region":"north-1"},"zone":"north-1a"},
		"sensitive_attributes":[[{"type":"get_attr","value":"prefix"}],[{"type":"get_attr","value":"login"}]]}]}]}`))
	require.NoError(t, err)
	require.True(t, state.Outputs["pet"].Sensitive)
	require.False(t, state.Outputs["region"].Sensitive, "it is only a word of an object that is sensitive as a whole")
	require.Equal(t, map[string]string{"pet.a": ""}, state.RemoteIDs())
}

func TestAPlanWithAnEchoHidesWhatAnOutputWasUnlessItKnowsWhatItBecomes(t *testing.T) {
	plan, err := ReadPlan(strings.NewReader(`{"resource_changes":[{"change":{"actions":["delete"],
		"before":{"input":"newer","output":"newer"},"before_sensitive":{"input":true}}}],"output_changes":{
		"stale":{"actions":["update"],"before":"older","after_unknown":true},"plain":{"actions":["update"],"before":"one","after":"two"}}}`))
	require.NoError(t, err)
	require.True(t, plan.Redact(func(string) bool { return false }).BeyondMarks)
	require.NotContains(t, plan.OutputsText(), "older")
	require.Contains(t, plan.OutputsText(), `"one" -> "two"`)
}

//go:build bench

package server_test

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/test/testtools"
)

// endless repeats a byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func archiveOf(files int, size int64) io.Reader { return archiveFrom(endless(0), files, size) }

// archiveFrom streams a gzipped tar of files of one size.
func archiveFrom(content io.Reader, files int, size int64) io.Reader {
	reader, writer := io.Pipe()
	go func() {
		zipped := must(gzip.NewWriterLevel(writer, gzip.BestSpeed))
		entries := tar.NewWriter(zipped)
		var err error
		for i := 0; i < files && err == nil; i++ {
			if err = entries.WriteHeader(&tar.Header{Name: fmt.Sprint(i), Size: size}); err == nil {
				_, err = io.CopyN(entries, content, size)
			}
		}
		writer.CloseWithError(cmp.Or(err, entries.Close(), zipped.Close()))
	}()
	return reader
}

// memoryCap is what no refusal may make a process exceed.
const memoryCap = 1 << 30

// attempt is a request, which is repeated until it is refused. Its token is the administrator's unless set.
type attempt struct {
	route, token, text string
	stream             io.Reader
}

// refusal is what the server says past a limit, and how to get there.
type refusal struct {
	says    string
	prepare func() attempt
}

// refusals has one for each limit. No stream says its length beforehand.
func refusals(s *server, apply agentproto.Job) map[string]refusal {
	const workspaces = " /api/v2/organizations/default/workspaces"
	ctx, workspace := s.b.Context(), " /api/v2/workspaces/"+apply.WorkspaceID
	send := func(route, text string) func() attempt {
		return func() attempt { return attempt{route: route, text: text} }
	}
	set := func(route, attributes string) func() attempt {
		return send(route, `{"data":{"attributes":{`+attributes+`}}}`)
	}
	flood := func(route string) func() attempt {
		return func() attempt { return attempt{route: route, stream: endless(' ')} }
	}
	floodAsAgent := func(route string) func() attempt {
		return func() attempt {
			return attempt{route: strings.Replace(route, " ", " "+agentproto.Prefix, 1), token: apply.Token, stream: endless(' ')}
		}
	}
	upload := func(archive func() io.Reader) func() attempt {
		return func() attempt {
			version := must(s.api.ConfigurationVersions.Create(ctx, apply.WorkspaceID, tfe.ConfigurationVersionCreateOptions{}))
			return attempt{route: "PUT " + strings.TrimPrefix(version.UploadURL, s.url), stream: archive()}
		}
	}
	long := strings.Repeat("a", 2e6)
	return map[string]refusal{
		"rate":          {"requests a second", send("GET /api/v2/account/details", "")},
		"headers":       {"answered 431", func() attempt { return attempt{route: "GET" + workspaces, token: long[:80e3]} }},
		"query":         {"longer than 16 KiB", send("GET"+workspaces+"?search[name]="+long[:60e3], "")},
		"filter":        {"more than 200 values", send("GET"+workspaces+"?search[tags]="+strings.Repeat("a,", 8000), "")},
		"includes":      {"at most 20 paths", send("GET"+workspaces+"?include="+strings.Repeat("a.", 8000), "")},
		"request":       {"larger than 2 MiB", flood("POST" + workspaces)},
		"nesting":       {"nested too deeply", send("POST"+workspaces, strings.Repeat("[", 1e6))},
		"form":          {"larger than 2 MiB", flood("POST /sign-in")},
		"webhook":       {"larger than 25 MiB", flood("POST " + loamapi.WebhookPath("oc-any"))},
		"packed":        {"larger than 100 MiB", upload(func() io.Reader { return archiveFrom(rand.NewChaCha8([32]byte{}), 1, 1e9) })},
		"unpacked":      {"larger than 1024 MiB", upload(func() io.Reader { return archiveOf(1, 10<<30) })},
		"entries":       {"answered 4(13|22)", upload(func() io.Reader { return archiveOf(1e6, 0) })},
		"state":         {"larger than 256 MiB", floodAsAgent(agentproto.RoutePutState)},
		"inline-state":  {"larger than 2 MiB", flood("POST" + workspace + "/state-versions")},
		"result":        {"larger than 256 MiB", floodAsAgent(agentproto.RouteFinish)},
		"plan":          {"larger than 1024 MiB", floodAsAgent(agentproto.RoutePutPlan)},
		"log":           {"larger than 1 MiB", floodAsAgent(agentproto.RouteLog + "?offset=0")},
		"variable":      {"longer than 262144", set("POST"+workspace+"/vars", `"key":"a","category":"env","value":"`+long+`"`)},
		"description":   {"longer than 16384", set("PATCH"+workspace, `"description":"`+long+`"`)},
		"patterns":      {"more than 1000", set("PATCH"+workspace, `"trigger-patterns":[`+strings.Repeat(`"a",`, 4e5)+`"a"]`)},
		"tag-bindings":  {"at most 50", send("PATCH"+workspace+"/tag-bindings", `{"data":[`+strings.Repeat(`{},`, 6e5)+`{}]}`)},
		"notifications": {"at most 20", set("POST"+workspace+"/notification-configurations", `"name":"a","destination-type":"email"`)},
		"redacted-plan": {"larger than 128 MiB", func() attempt {
			s.run(&tfe.Workspace{ID: apply.WorkspaceID}, true)
			plan := s.begin(s.register())
			s.asAgent(plan.Token, agentproto.RoutePutPlanJSON, io.LimitReader(endless(' '), 130<<20), nil)
			return attempt{route: "GET /api/v2/plans/" + plan.ID + "/json-output-redacted"}
		}},
	}
}

func BenchmarkRefusals(b *testing.B) {
	loam := testtools.BuildLoam(b)
	for _, name := range slices.Sorted(maps.Keys(refusals(&server{b: b}, agentproto.Job{}))) {
		b.Run(name, func(b *testing.B) {
			var flags []string
			if name == "rate" {
				flags = []string{"--rate-limit", "20"}
			}
			s, apply := startApply(b, loam, "", flags...)
			c := refusals(s, apply)[name]
			a := c.prepare()
			b.ResetTimer()
			var err error
			for i := 0; i < 1000 && err == nil; i++ {
				err = s.call(b.Context(), cmp.Or(a.token, adminToken), a.route, cmp.Or[io.Reader](a.stream, strings.NewReader(a.text)), nil)
			}
			b.StopTimer()
			require.Regexp(b, c.says, err)
			b.ReportMetric(s.peak()/(1<<20), "peak-MiB")
			require.Less(b, s.peak(), float64(memoryCap))
		})
	}
}

package console

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/loam-iac/loam/internal/server/model"
)

// kubernetesOrigin is the resource for which the operator started a run.
type kubernetesOrigin struct{ Kind, Namespace, Name, Why string }

// The message is all that the operator can leave on a run through the TFE API. Older ones lack the kind.
var operatorMessage = regexp.MustCompile(
	`^Triggered by loam for (?:([A-Z][A-Za-z]+) )?([a-z0-9][a-z0-9-]*)/([a-z0-9][a-z0-9.-]*): (.*) \[\w+\]$`)

func originOf(run *model.Run) *kubernetesOrigin {
	parts := operatorMessage.FindStringSubmatch(run.Message)
	if parts == nil {
		return nil
	}
	return &kubernetesOrigin{parts[1], parts[2], parts[3], parts[4]}
}

// Command shows the resource.
func (o kubernetesOrigin) Command() string {
	return "kubectl -n " + o.Namespace + " describe " + strings.ToLower(o.Kind) + " " + o.Name
}

func runTitle(run *model.Run) string {
	title, _, _ := strings.Cut(strings.TrimSpace(run.Message), "\n")
	if origin := originOf(run); origin != nil {
		title = capital(origin.Why)
	}
	if run.Source == model.SourceStack {
		title, _, _ = strings.Cut(title, " of sdr-")
	}
	return shorten(160, cmp.Or(title, "Run without a message"))
}

// commitURL is empty for a repository that is not reached over HTTP. GitHub, GitLab and Gitea all take this form.
func commitURL(commit *model.Commit) string {
	address, err := url.Parse(strings.TrimSuffix(commit.CloneURL, ".git"))
	if err != nil || (address.Scheme != "https" && address.Scheme != "http") {
		return ""
	}
	address.User = nil
	return address.JoinPath("commit", commit.SHA).String()
}

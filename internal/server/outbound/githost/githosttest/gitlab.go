package githosttest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"unicode/utf8"
)

type gitLab struct{}

type pipeline struct {
	id       int64
	sha, ref string
}

// StartGitLab starts a stand-in for GitLab. Of its styles of merging, all but MergeCommit end in a fast-forward.
func StartGitLab(t testing.TB) *Host {
	const project = "/projects/{project}"
	h, s := startStandIn(t, "gitlab_community_edition", "/api/v4", gitLab{})
	s.route("GET /user", func(c call) { reply(c.w, http.StatusOK, object{"id": c.user}) })
	s.route("GET "+project, func(c call) { reply(c.w, http.StatusOK, gitLabProject(c.project)) })
	s.pullRoutes(project+"/merge_requests", "opened", func(c call, request *pull) object { return mergeRequest(c.project, request) })
	s.route("GET "+project+"/pipelines", listPipelines)
	s.route("GET "+project+"/repository/commits/{sha}/statuses", listGitLabStatuses)
	s.route("POST "+project+"/statuses/{sha}", s.setGitLabStatus)
	const notes = project + "/merge_requests/{number}/notes"
	s.commentRoutes(notes, "PUT "+notes+"/{id}", 0, true)
	s.hookRoutes(project+"/hooks", "PUT", func(h *hook) object { return object{"id": h.id, "url": h.url} }, fillGitLabHook)
	return h
}

// StartPipeline has GitLab's CI start a pipeline, for a branch or for a ref such as refs/merge-requests/1/head.
func (r *Repository) StartPipeline(sha, ref string) {
	s := r.host.site.(*standIn)
	p := s.lock(r)
	defer s.unlock()
	p.pipelines = append(p.pipelines, &pipeline{id: s.newID(), sha: sha, ref: ref})
}

// Pipelines returns, for each of a commit's pipelines on GitLab, its ref and the latest state of a status, as in "main success".
func (r *Repository) Pipelines(sha, context string) (states []string) {
	s := r.host.site.(*standIn)
	p := s.lock(r)
	defer s.unlock()
	for _, in := range p.pipelines {
		if in.sha == sha {
			states = append(states, in.ref+" "+cmp.Or(p.statusIn(in, context), &status{}).State)
		}
	}
	return states
}

func (p *project) statusIn(in *pipeline, context string) *status {
	for _, found := range slices.Backward(p.statuses) {
		if found.pipeline == in && found.context == context {
			return found
		}
	}
	return nil
}

func gitLabProject(p *project) object {
	return object{"id": p.id, "path_with_namespace": p.path, "visibility": p.visibility}
}

func mergeRequest(p *project, request *pull) object {
	shown := object{
		"id": 1000 + request.number, "iid": request.number, "state": "opened", "sha": request.sha,
		"source_branch": request.branch, "target_branch": request.into, "source_project_id": p.headID(request), "target_project_id": p.id,
		"merge_commit_sha": nil, "squash_commit_sha": nil,
	}
	if request.closed {
		shown["state"] = "closed"
	}
	if request.mergedAs != "" {
		// GitLab rebases the request's own branch.
		field := map[MergeStyle]string{MergeCommit: "merge_commit_sha", Squash: "squash_commit_sha", Rebase: "sha", FastForward: "sha"}
		shown["state"], shown[field[request.style]] = "merged", request.mergedAs
	}
	return shown
}

func listPipelines(c call) {
	var shown []object
	for _, found := range slices.Backward(c.project.pipelines) {
		if found.sha == c.URL.Query().Get("sha") {
			shown = append(shown, object{"id": found.id, "sha": found.sha, "ref": found.ref})
		}
	}
	c.page(shown)
}

func listGitLabStatuses(c call) {
	var shown []object
	for _, in := range c.project.pipelines {
		if found := c.project.statusIn(in, c.URL.Query().Get("name")); found != nil && in.sha == c.PathValue("sha") {
			shown = append(shown, object{"name": found.context, "status": found.State, "ref": in.ref, "pipeline_id": in.id})
		}
	}
	c.page(shown)
}

func (s *standIn) setGitLabStatus(c call) {
	var body struct {
		State, Name, Ref, Description string
		URL                           string `json:"target_url"`
		Pipeline                      int64  `json:"pipeline_id"`
	}
	if !c.read(&body) {
		return
	}
	sha := c.PathValue("sha")
	longest := max(utf8.RuneCountInString(body.Name), utf8.RuneCountInString(body.Description), utf8.RuneCountInString(body.URL))
	switch {
	case !c.project.hasCommit(sha):
		refuse(c.w, http.StatusNotFound, "404 Commit Not Found")
		return
	case longest > 255 || !slices.Contains([]string{"pending", "running", "success", "failed", "canceled", "skipped"}, body.State):
		refuse(c.w, http.StatusBadRequest, object{"base": []string{"a value is too long, or the state is not valid"}})
		return
	}
	in := s.pipelineFor(c.project, sha, body.Ref, body.Pipeline)
	if last := c.project.statusIn(in, body.Name); last != nil && last.State == "pending" && body.State == "pending" {
		refuse(c.w, http.StatusBadRequest, "Cannot transition status via :enqueue from :pending")
		return
	}
	shown := Status{State: body.State, Description: body.Description, URL: body.URL}
	c.project.statuses = append(c.project.statuses, &status{sha: sha, context: body.Name, pipeline: in, Status: shown})
	reply(c.w, http.StatusCreated, object{"name": body.Name, "status": body.State, "pipeline_id": in.id})
}

// pipelineFor returns the newest that fits, or a new one.
func (s *standIn) pipelineFor(p *project, sha, ref string, id int64) *pipeline {
	for _, found := range slices.Backward(p.pipelines) {
		if found.sha == sha && (ref == "" || found.ref == ref) && (id == 0 || found.id == id) {
			return found
		}
	}
	created := &pipeline{id: s.newID(), sha: sha, ref: ref}
	p.pipelines = append(p.pipelines, created)
	return created
}

func fillGitLabHook(c call, h *hook) bool {
	var body struct {
		URL, Token string
		Pushes     bool `json:"push_events"`
		Pulls      bool `json:"merge_requests_events"`
	}
	if !c.read(&body) {
		return false
	}
	h.url, h.secret, h.pushes, h.pulls = body.URL, body.Token, body.Pushes, body.Pulls
	return true
}

func (gitLab) pullRef(number int) string { return fmt.Sprintf("refs/merge-requests/%d/head", number) }

func (gitLab) event(p *project, request *pull) (string, object) {
	if request == nil {
		return "Push Hook", object{"object_kind": "push", "project": gitLabProject(p)}
	}
	attributes := mergeRequest(p, request)
	attributes["last_commit"], attributes["updated_at"] = object{"id": attributes["sha"]}, "2026-01-02 03:04:05 UTC"
	delete(attributes, "sha")
	delete(attributes, "squash_commit_sha")
	return "Merge Request Hook", object{"object_kind": "merge_request", "project": gitLabProject(p), "object_attributes": attributes}
}

func (gitLab) sign(header http.Header, event, secret string, _ []byte) {
	header.Set("X-Gitlab-Event", event)
	header.Set("X-Gitlab-Token", secret)
}
